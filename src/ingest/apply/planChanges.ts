import type { Transaction } from '../../db/Database';
import { empty, sql } from '../../db/sql';
import { createTemp } from './createTemp';
import { unpackBatches } from './unpackBatches';

/** What is retired unless it was sent again. */
export interface Coverage {
  scopeIds: number[];
  /** Retire only what was last seen before this. Left out, it is a snapshot of the scopes. */
  unseenSince?: Date;
  /** Set when the source itself is deleted, so that its usage goes too. */
  deletedSourceId?: number;
}

/**
 * Works out what the staged batches of a run would change, without changing it. The plan is a set
 * of temporary tables, which `reportChanges` and `writeChanges` read:
 *
 *   sent           every claim of the run, beside the hash that is stored for it
 *   named          every URI that a changed claim or a usage record names, with its id
 *   changed        the claims to store
 *   removed        the claims to retire
 *   opening        the edges to open
 *   closing        the edges to close
 *   stated_usage   the usage records, beside the count that is stored for each
 */
export async function planChanges(
  tx: Transaction,
  runId: number,
  coverage: Coverage,
): Promise<void> {
  await tx.execute(sql`SET LOCAL work_mem = '128MB'; SET LOCAL default_statistics_target = 10`);
  await unpackBatches(tx, runId);
  await planIds(tx);
  await planClaims(tx, coverage);
  await planEdges(tx);
  await planUsage(tx);
}

/** New URIs are numbered on from the highest id, which the write lock holds still. */
async function planIds(tx: Transaction): Promise<void> {
  await createTemp(
    tx,
    'named',
    sql`
      SELECT uri, resource.id IS NULL AS is_new, coalesce(
        resource.id,
        (SELECT coalesce(max(id), 0) FROM resource)
          + count(*) FILTER (WHERE resource.id IS NULL) OVER (ORDER BY uri ROWS UNBOUNDED PRECEDING)
      )::int AS id
      FROM (
        SELECT unnest(ARRAY[uri, parent_uri]) AS uri FROM sent WHERE properties IS NOT NULL
        UNION SELECT unnest(ARRAY[from_uri, to_uri]) FROM sent_edge
        UNION SELECT uri FROM sent_hint
        UNION SELECT unnest(ARRAY[user_uri, resource_uri]) FROM sent_usage
      ) AS mentioned
      LEFT JOIN resource USING (uri)
      WHERE uri IS NOT NULL`,
  );
}

async function planClaims(tx: Transaction, { scopeIds, unseenSince }: Coverage): Promise<void> {
  await createTemp(
    tx,
    'changed',
    sql`
      SELECT self.id AS resource_id, scope_id, position, parent.id AS parent_id, hash,
             stored_hash IS NOT NULL AS replaces, properties
      FROM sent
      JOIN named self USING (uri)
      LEFT JOIN named parent ON parent.uri = sent.parent_uri
      WHERE properties IS NOT NULL`,
  );
  const unseen = sql`AND greatest(seen_at, scope.snapshot_at) < ${unseenSince}`;
  await createTemp(
    tx,
    'removed',
    sql`
      WITH unsent AS (
        SELECT resource_id, scope_id, scope.source_id, scope.name, scope.origin
        FROM observation JOIN scope ON scope.id = scope_id
        WHERE scope_id = ANY(${scopeIds}) ${unseenSince ? unseen : empty}
          AND NOT EXISTS (
            SELECT FROM sent
            WHERE (resource_id, scope_id) = (observation.resource_id, observation.scope_id))
      )
      SELECT resource_id, scope_id FROM unsent
      UNION -- What was inferred from an observation goes with it.
      SELECT observation.resource_id, observation.scope_id
      FROM unsent
      JOIN scope ON (scope.source_id, scope.origin, scope.owner_id, scope.name)
                  = (unsent.source_id, 'inferred', unsent.resource_id, unsent.name)
      JOIN observation ON observation.scope_id = scope.id
      WHERE unsent.origin = 'declared'`,
  );
}

/** An edge that is stated again just as it stands is neither closed nor opened. */
async function planEdges(tx: Transaction): Promise<void> {
  await createTemp(
    tx,
    'opening',
    sql`
      SELECT resource_id AS declarer_id, scope_id, kind, role, clauses,
             coalesce(from_end.id, resource_id) AS from_id, coalesce(to_end.id, resource_id) AS to_id
      FROM sent_edge
      JOIN changed USING (position)
      LEFT JOIN named from_end ON from_end.uri = from_uri
      LEFT JOIN named to_end ON to_end.uri = to_uri`,
  );
  await createTemp(
    tx,
    'closing',
    sql`
      SELECT declarer_id, edge.scope_id, kind, from_id, to_id, opened_revision, role, clauses
      FROM (${OUTGOING}) AS outgoing
      JOIN edge ON (declarer_id, edge.scope_id) = (resource_id, outgoing.scope_id)
      WHERE closed_revision IS NULL`,
  );
  await tx.execute(sql`
    WITH restated AS (
      DELETE FROM opening o USING closing c
      WHERE (o.declarer_id, o.scope_id, o.kind, o.from_id, o.to_id)
          = (c.declarer_id, c.scope_id, c.kind, c.from_id, c.to_id)
        AND (o.role, o.clauses) IS NOT DISTINCT FROM (c.role, c.clauses)
      RETURNING c.ctid AS closing_row
    )
    DELETE FROM closing USING restated WHERE closing.ctid = closing_row`);
}

async function planUsage(tx: Transaction): Promise<void> {
  await createTemp(
    tx,
    'stated_usage',
    sql`
      SELECT used.id AS resource_id, who.id AS user_id, sent_usage.at, sent_usage.source_id,
             sent_usage.count, usage.count AS stored_count
      FROM sent_usage
      JOIN named used ON used.uri = resource_uri
      JOIN named who ON who.uri = user_uri
      LEFT JOIN usage ON (usage.resource_id, usage.user_id, usage.at, usage.source_id)
                       = (used.id, who.id, sent_usage.at, sent_usage.source_id)`,
  );
}

/** The stored claims that a plan replaces or retires. */
export const OUTGOING = sql`
  SELECT resource_id, scope_id FROM changed WHERE replaces
  UNION ALL SELECT resource_id, scope_id FROM removed`;
