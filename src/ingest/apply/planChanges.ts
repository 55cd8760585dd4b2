import type { Transaction } from '../../db/Database';
import { EDGE_COLUMNS, EDGE_DETAILS, STATED_EDGES } from '../../db/fragments';
import { empty, sql, type Sql } from '../../db/sql';
import { CLAIMS, findUnhidden } from './findUnhidden';
import { keepRows, type Rows } from './keepRows';
import { unpackBatches, type Unpacked } from './unpackBatches';

/** The scopes in which a run retires whatever it did not send again. */
export interface Retirement {
  scopeIds: number[];
  /** Retire only what was last seen before this. Left out, it is a snapshot of the scopes. */
  unseenSince?: Date;
  /** Set when the source itself is deleted, so that its usage goes too. */
  deletedSourceId?: number;
  /** The run's checks were worked out from all that is known, and so replace even later results. */
  replacesResults?: boolean;
  /** At most so many of the retired resources are gone. The guard takes the rest to be renamed. */
  mostLost?: number;
}

/** What a run would change. It is good until its transaction ends. */
export interface Plan extends Unpacked {
  retirement: Retirement;
  /**
   * Every URI that a changed claim or a usage record names, with its id. One `is_lone` if it is new
   * and has just one claim, a declared one, so that there is nothing to merge.
   */
  named: Rows;
  /** The claims to store, and those to retire. */
  changed: Rows;
  removed: Rows;
  /** Selects the stored claims that are replaced or retired. */
  outgoing: Sql;
  /** Selects the resources whose merged properties the changed and removed claims may alter. */
  affected: Sql;
  /** The same, but perhaps without the lone ones, of which nothing is stored. */
  affectedStored: Sql;
  /** The edges to open, and those to close. A hidden one has no `opened_revision`. */
  opening: Rows;
  closing: Rows;
  /** The usage records, beside the count that is stored for each. */
  usage: Rows;
}

/** Up to this many claims, each is checked for whether it can alter its resource at all. */
export const CHECKED_CLAIMS = 10_000;

/** Whether a claim holds only the expression that inference found for a declared column. */
export function isAnnotation(properties: Sql): Sql {
  return sql`(${properties} ? 'expression' AND NOT ${properties} ? 'type')`;
}

/** Works out what the staged batches of a run would change, and writes nothing. */
export async function planChanges(
  tx: Transaction,
  runId: number,
  retirement: Retirement,
): Promise<Plan> {
  await tx.execute(sql`SET LOCAL work_mem = '128MB'; SET LOCAL default_statistics_target = 10`);
  const unpacked = await unpackBatches(tx, runId);
  const named = await planIds(tx, unpacked);
  const changed = await planChanged(tx, unpacked, named);
  const removed = await planRemoved(tx, unpacked, retirement);
  const outgoing = sql`
    SELECT resource_id, scope_id FROM ${changed} AS changed WHERE replaces
    UNION ALL SELECT resource_id, scope_id FROM ${removed} AS removed`;
  const claims = { ...unpacked, named, changed, removed, outgoing };
  return {
    ...claims,
    retirement,
    ...(await planAffected(tx, claims)),
    ...(await planEdges(tx, claims)),
    usage: await planUsage(tx, claims),
  };
}

type PlannedClaims = Unpacked & Pick<Plan, 'named' | 'changed' | 'removed' | 'outgoing'>;

/** New URIs are numbered on from the highest id, which the write lock holds still. */
function planIds(tx: Transaction, unpacked: Unpacked): Promise<Rows> {
  const { sentChanges, declaredScopeIds, sentEdges, sentHints, sentUsage } = unpacked;
  return keepRows(
    tx,
    Math.max(sentChanges.count, sentEdges.count, sentUsage.count),
    'uri text, is_new boolean, is_lone boolean, id int',
    sql`
      SELECT uri, resource.id IS NULL AS is_new, resource.id IS NULL AND is_lone AS is_lone, coalesce(
        resource.id,
        (SELECT coalesce(max(id), 0) FROM resource)
          + count(*) FILTER (WHERE resource.id IS NULL) OVER (ORDER BY uri ROWS UNBOUNDED PRECEDING)
      )::int AS id
      FROM (
        SELECT uri, count(declared) = 1 AND bool_and(declared) AS is_lone FROM (
          SELECT uri, scope_id = ANY(${declaredScopeIds}) AS declared
          FROM ${sentChanges} AS it
          UNION ALL SELECT DISTINCT parent_uri, NULL::boolean FROM ${sentChanges} AS it
          UNION ALL SELECT from_uri, NULL FROM ${sentEdges} AS it WHERE from_uri IS NOT NULL
          UNION ALL SELECT to_uri, NULL FROM ${sentEdges} AS it WHERE to_uri IS NOT NULL
          UNION ALL SELECT uri, NULL FROM ${sentHints} AS it
          UNION ALL SELECT unnest(ARRAY[user_uri, resource_uri]), NULL FROM ${sentUsage} AS it
        ) AS mention
        WHERE uri IS NOT NULL GROUP BY uri
      ) AS mentioned
      LEFT JOIN resource USING (uri)`,
  );
}

/** In the order of their ids, in which the tables and most of their indexes take them soonest. */
function planChanged(tx: Transaction, { sent, sentChanges }: Unpacked, named: Rows): Promise<Rows> {
  return keepRows(
    tx,
    sentChanges.count,
    `resource_id int, scope_id int, position int, parent_id int, hash uuid, fingerprint uuid,
     replaces boolean, is_lone boolean, uri text, properties jsonb`,
    sql`
      SELECT resource_id, scope_id, position, parent_id, hash, fingerprint, replaces, is_lone, uri,
             body::jsonb AS properties
      FROM (
        SELECT self.id AS resource_id, scope_id, position, parent.id AS parent_id, hash, fingerprint,
               stored.position IS NOT NULL AS replaces, self.is_lone, self.uri, body
        FROM ${sentChanges} AS sent
        JOIN ${named} AS self USING (uri)
        LEFT JOIN ${named} AS parent ON parent.uri = sent.parent_uri
        LEFT JOIN (SELECT position FROM ${sent} AS it WHERE hash <> stored_hash) AS stored USING (position)
        ORDER BY self.id
      ) AS changed`,
  );
}

function planRemoved(tx: Transaction, { sent }: Unpacked, retirement: Retirement): Promise<Rows> {
  const { scopeIds, unseenSince } = retirement;
  const unseen = sql`AND greatest(seen_at, scope.snapshot_at) < ${unseenSince}`;
  // Counting is several times quicker than comparing, and most snapshots retire nothing.
  const lacksAny = sql`EXISTS (
    SELECT FROM observation WHERE scope_id = ANY(${scopeIds})
    OFFSET (SELECT count(*) FROM ${sent} AS sent
            WHERE scope_id = ANY(${scopeIds}) AND hash IS NOT NULL AND stored_hash IS NOT NULL))`;
  return keepRows(
    tx,
    scopeIds.length && scopeIds.length + sent.count,
    'resource_id int, scope_id int',
    sql`
      WITH unsent AS (
        SELECT resource_id, scope_id, scope.source_id, scope.name, scope.origin
        FROM observation JOIN scope ON scope.id = scope_id
        WHERE scope_id = ANY(${scopeIds}) AND scope.id = ANY(${scopeIds})
          ${unseenSince ? unseen : empty} ${sent.count > CHECKED_CLAIMS ? sql`AND ${lacksAny}` : empty}
          AND NOT EXISTS (
            SELECT FROM ${sent} AS sent
            WHERE (resource_id, scope_id) = (observation.resource_id, observation.scope_id))
      )
      SELECT resource_id, scope_id FROM unsent
      UNION -- What was inferred from an observation goes with it.
      SELECT observation.resource_id, observation.scope_id
      FROM unsent
      JOIN scope ON (scope.source_id, scope.origin, scope.owner_id, scope.name)
                  = (unsent.source_id, 'inferred', unsent.resource_id, unsent.name)
      JOIN observation ON observation.scope_id = scope.id
      WHERE unsent.origin = 'declared'
      UNION -- An inferred expression goes with the last claim that its column exists.
      SELECT resource_id, annotation.scope_id
      FROM (SELECT resource_id, count(*) FROM unsent WHERE origin = 'declared' GROUP BY 1) AS leaving,
      LATERAL (
        SELECT scope_id FROM observation
        WHERE resource_id = leaving.resource_id AND ${isAnnotation(sql`properties`)}
          AND leaving.count = (
            SELECT count(*) FROM observation
            WHERE resource_id = leaving.resource_id AND properties ? 'type')
        OFFSET 0) AS annotation
      WHERE NOT EXISTS (SELECT FROM ${sent} AS sent WHERE resource_id = leaving.resource_id)`,
  );
}

async function planAffected(
  tx: Transaction,
  claims: PlannedClaims,
): Promise<Pick<Plan, 'affected' | 'affectedStored'>> {
  const { changed, removed, outgoing } = claims;
  const count = changed.count + removed.count;
  if (count > CHECKED_CLAIMS) {
    const among = (condition: Sql): Sql => sql`
      SELECT resource_id FROM ${removed} AS it
      UNION ALL SELECT resource_id FROM ${changed} AS it WHERE ${condition}`;
    return { affected: among(sql`true`), affectedStored: among(sql`NOT is_lone`) };
  }
  const moving = sql`
    SELECT resource_id, scope_id, properties FROM ${changed} AS changed
    UNION ALL SELECT resource_id, scope_id, properties
    FROM (${outgoing}) AS outgoing JOIN observation USING (resource_id, scope_id)`;
  const unhidden = findUnhidden(CLAIMS, moving, outgoing);
  const kept = await keepRows(tx, count, 'resource_id int', unhidden);
  const affected = sql`SELECT resource_id FROM ${kept} AS affected`;
  return { affected, affectedStored: affected };
}

/** An edge that is stated again just as it stands is neither closed nor opened. */
async function planEdges(
  tx: Transaction,
  { sentEdges, named, changed, removed, outgoing }: PlannedClaims,
): Promise<Pick<Plan, 'opening' | 'closing'>> {
  const columns = `declarer_id int, scope_id int, kind edge_kind, from_id int, to_id int, role text,
    other_roles jsonb, clauses text[], transformation transformation`;
  const stated = await keepRows(
    tx,
    sentEdges.count,
    columns,
    sql`
      SELECT resource_id AS declarer_id, scope_id, kind, coalesce(from_end.id, resource_id) AS from_id,
             coalesce(to_end.id, resource_id) AS to_id, ${EDGE_DETAILS}
      FROM ${sentEdges} AS sent
      JOIN ${changed} AS changed USING (position)
      LEFT JOIN ${named} AS from_end ON from_end.uri = from_uri
      LEFT JOIN ${named} AS to_end ON to_end.uri = to_uri`,
  );
  const storedColumns = `${columns}, opened_revision int`;
  const stored = await keepRows(
    tx,
    changed.count + removed.count,
    storedColumns,
    sql`
      SELECT edge.* FROM (${outgoing}) AS outgoing, LATERAL (
        SELECT ${EDGE_COLUMNS}, opened_revision FROM ${STATED_EDGES}
        WHERE closed_revision IS NULL AND declarer_id = resource_id AND scope_id = outgoing.scope_id
        OFFSET 0) AS edge`,
  );
  if (stated.count === 0 || stored.count === 0) return { opening: stated, closing: stored };

  const except = (these: Rows, those: Rows): Sql => sql`
    SELECT * FROM ${these} AS it WHERE NOT EXISTS (
      SELECT FROM ${those} AS other
      WHERE (declarer_id, scope_id, kind, from_id, to_id)
          = (it.declarer_id, it.scope_id, it.kind, it.from_id, it.to_id)
        AND (${EDGE_DETAILS})
          IS NOT DISTINCT FROM (it.role, it.other_roles, it.clauses, it.transformation))`;
  return {
    opening: await keepRows(tx, stated.count, columns, except(stated, stored)),
    closing: await keepRows(tx, stored.count, storedColumns, except(stored, stated)),
  };
}

function planUsage(tx: Transaction, { sentUsage, named }: PlannedClaims): Promise<Rows> {
  return keepRows(
    tx,
    sentUsage.count,
    'resource_id int, user_id int, at timestamptz, source_id int, count int, stored_count int',
    sql`
      SELECT used.id AS resource_id, who.id AS user_id, sent.at, sent.source_id,
             sent.count, usage.count AS stored_count
      FROM ${sentUsage} AS sent
      JOIN ${named} AS used ON used.uri = resource_uri
      JOIN ${named} AS who ON who.uri = user_uri
      LEFT JOIN usage ON (usage.resource_id, usage.user_id, usage.at, usage.source_id)
                       = (used.id, who.id, sent.at, sent.source_id)`,
  );
}
