import type { Transaction } from '../../db/Database';
import { empty, sql } from '../../db/sql';
import { keepRows, type Rows } from './keepRows';

/** What a run has staged, by URI. */
export interface Unpacked {
  /**
   * Every claim, beside the hash that is stored for it, and its fingerprint if that is new. A recognised
   * line has no URI, and its fingerprint stands in for both hashes.
   */
  sent: Rows;
  /** Those that have changed, with their bodies. */
  sentChanges: Rows;
  /** The declared ones among their scopes. */
  declaredScopeIds: number[];
  sentEdges: Rows;
  sentHints: Rows;
  sentUsage: Rows;
  /** Records that a later one replaces, and which the rows above leave out. */
  repeatedClaims: Rows;
  repeatedUsage: Rows;
}

type Staged = Record<'claims' | 'lines' | 'edges' | 'hints' | 'usage', number> & {
  batchIds: string[];
};

const SENT = `position int, scope_id int, resource_id int, hash uuid, stored_hash uuid, uri text,
  spelling text, fingerprint uuid`;

/** Of a row of `sent`. An invalid record has no hash, and changes nothing. */
const IS_CHANGED = sql`(hash IS NOT NULL AND hash IS DISTINCT FROM stored_hash)`;

const USAGE = `position int, source_id int, user_uri text, resource_uri text, at timestamptz,
  count int`;

/**
 * Up to this many claims, OFFSET 0 has each looked up by its whole key. The planner might otherwise
 * read every scope's claim on the resource. Beyond it, the planner is free to hash the table.
 */
const LOOKED_UP_CLAIMS = 1_000;

/**
 * Turns a run's batches into rows. A claim whose hash is already stored costs nothing more: its
 * properties, edges and hints are left packed.
 */
export async function unpackBatches(tx: Transaction, runId: number): Promise<Unpacked> {
  const [staged] = await tx.query<Staged>(sql`
    SELECT array_agg(id) AS "batchIds",
           coalesce(sum(cardinality(positions)), 0)::int AS claims,
           coalesce(sum(cardinality(line_positions)), 0)::int AS lines,
           coalesce(sum(cardinality(edge_positions)), 0)::int AS edges,
           coalesce(sum(cardinality(hint_positions)), 0)::int AS hints,
           coalesce(sum(cardinality(usage_positions)), 0)::int AS usage
    FROM staged_batch WHERE run_id = ${runId}`);
  const { sent, repeatedClaims } = await unpackClaims(tx, staged);
  const changedClaims = sql`SELECT position FROM ${sent} AS sent WHERE ${IS_CHANGED}`;
  const { changedCount, declaredScopeIds } = await countChanged(tx, sent);

  const ofChangedClaims = sql`
    WHERE run_id = ${runId}
    ${changedCount < staged.claims ? sql`AND first_position + it.position IN (${changedClaims})` : empty}`;
  const sentChanges = await keepRows(
    tx,
    changedCount,
    'position int, scope_id int, hash uuid, fingerprint uuid, uri text, parent_uri text, body text',
    sql`
      SELECT first_position + position AS position, scope_id, hash, fingerprint, uri, parent_uri, body
      FROM staged_batch, unnest(positions, scope_ids, hashes, fingerprints, uris, parents, bodies)
        AS it (position, scope_id, hash, fingerprint, uri, parent_uri, body)
      ${ofChangedClaims}`,
  );
  const sentEdges = await keepRows(
    tx,
    changedCount && staged.edges,
    `position int, kind edge_kind, from_uri text, to_uri text, role text, other_roles jsonb,
     clauses text[], transformation transformation`,
    sql`
      SELECT first_position + position AS position, kind, from_uri, to_uri, role, other_roles,
             string_to_array(clauses, ',') AS clauses, transformation
      FROM staged_batch,
        unnest(edge_positions, edge_kinds, edge_froms, edge_tos, edge_roles, edge_other_roles,
               edge_clauses, edge_transformations)
          AS it (position, kind, from_uri, to_uri, role, other_roles, clauses, transformation)
      ${ofChangedClaims}`,
  );
  const sentHints = await keepRows(
    tx,
    changedCount && staged.hints,
    'position int, uri text, type text, name text, parent_uri text',
    sql`
      SELECT first_position + position AS position, uri, type, name, parent_uri
      FROM staged_batch, unnest(hint_positions, hint_uris, hint_types, hint_names, hint_parents)
        AS it (position, uri, type, name, parent_uri)
      ${ofChangedClaims}`,
  );
  const usage = await unpackUsage(tx, runId, staged.usage);
  return { sent, sentChanges, declaredScopeIds, sentEdges, sentHints, repeatedClaims, ...usage };
}

export async function discardBatches(tx: Transaction, runId: number): Promise<void> {
  await tx.execute(sql`DELETE FROM staged_batch WHERE run_id = ${runId}`);
}

async function unpackClaims(
  tx: Transaction,
  { claims, lines, batchIds }: Staged,
): Promise<Pick<Unpacked, 'sent' | 'repeatedClaims'>> {
  // The planner takes any array to have ten items. The series tells it the length of a batch.
  const all = await keepRows(
    tx,
    claims + lines,
    SENT,
    sql`
      SELECT first_position + it.position AS position, it.scope_id, resource.id AS resource_id,
             it.hash, observation.hash AS stored_hash, it.uri, it.spelling,
             nullif(it.fingerprint, observation.fingerprint) AS fingerprint
      FROM staged_batch
      CROSS JOIN ROWS FROM (
        unnest(positions), unnest(scope_ids), unnest(uris), unnest(spellings), unnest(hashes),
        unnest(fingerprints), generate_series(1, ${claims && Math.floor(claims / batchIds.length)}::int)
      ) AS it (position, scope_id, uri, spelling, hash, fingerprint)
      LEFT JOIN resource USING (uri)
      LEFT JOIN LATERAL (
        SELECT hash, fingerprint FROM observation WHERE (resource_id, scope_id) = (resource.id, it.scope_id)
        ${claims <= LOOKED_UP_CLAIMS ? sql`OFFSET 0` : empty}
      ) AS observation ON true
      WHERE staged_batch.id = ANY(${batchIds}) AND it.position IS NOT NULL
      UNION ALL
      SELECT first_position + position, scope_id, resource_id, hash, hash, NULL, NULL, NULL
      FROM staged_batch, unnest(line_positions, line_scope_ids, line_resource_ids, line_fingerprints)
        AS it (position, scope_id, resource_id, hash)
      WHERE id = ANY(${batchIds})`,
  );
  // Numbers are sorted several times sooner than URIs are grouped, and most uploads repeat nothing.
  const number = sql`coalesce(scope_id::bigint << 32 | resource_id, hashtextextended(uri, scope_id))`;
  const repeatedClaims = await keepRows(
    tx,
    Math.max(all.count - 1, 0),
    'position int, last int, scope_id int, uri text, spelling text',
    sql`
      SELECT position, last, scope_id, uri, coalesce(spelling, uri) AS spelling FROM (
        SELECT position, last, scope_id, spelling,
               coalesce(uri, (SELECT uri FROM resource WHERE id = resource_id)) AS uri
        FROM (
          SELECT *, max(position) OVER (
            PARTITION BY scope_id, resource_id, CASE WHEN resource_id IS NULL THEN uri END) AS last
          FROM ${all} AS sent
          WHERE hash IS NOT NULL AND (SELECT count(DISTINCT ${number}) < count(*) FROM ${all} AS sent)
        ) AS sent WHERE position < last
      ) AS dropped`,
  );
  return { sent: await without(tx, SENT, all, repeatedClaims), repeatedClaims };
}

/** Counted by scope first, so that each scope is looked up once and no other is read. */
async function countChanged(
  tx: Transaction,
  sent: Rows,
): Promise<{ changedCount: number; declaredScopeIds: number[] }> {
  const scopes = await tx.query<{ id: number; count: number; origin: string | null }>(sql`
    SELECT scope_id AS id, count(*)::int, (SELECT origin FROM scope WHERE id = scope_id)
    FROM ${sent} AS sent WHERE ${IS_CHANGED} GROUP BY scope_id`);
  return {
    changedCount: scopes.reduce((sum, { count }) => sum + count, 0),
    declaredScopeIds: scopes.filter(({ origin }) => origin === 'declared').map(({ id }) => id),
  };
}

async function unpackUsage(
  tx: Transaction,
  runId: number,
  count: number,
): Promise<Pick<Unpacked, 'sentUsage' | 'repeatedUsage'>> {
  const all = await keepRows(
    tx,
    count,
    USAGE,
    sql`
      SELECT first_position + position AS position, source_id, user_uri, resource_uri, at, count
      FROM staged_batch JOIN run ON run.id = run_id,
        unnest(usage_positions, usage_users, usage_resources, usage_times, usage_counts)
          AS it (position, user_uri, resource_uri, at, count)
      WHERE run_id = ${runId}`,
  );
  const repeatedUsage = await keepRows(
    tx,
    Math.max(count - 1, 0),
    'position int, resource_uri text',
    sql`
      SELECT position, resource_uri FROM ${all} AS sent JOIN (
        SELECT user_uri, resource_uri, at, max(position) AS last FROM ${all} AS sent
        GROUP BY user_uri, resource_uri, at HAVING count(*) > 1
      ) AS repeated USING (user_uri, resource_uri, at)
      WHERE position < last`,
  );
  return { sentUsage: await without(tx, USAGE, all, repeatedUsage), repeatedUsage };
}

async function without(tx: Transaction, columns: string, all: Rows, dropped: Rows): Promise<Rows> {
  if (dropped.count === 0) return all;
  const rest = sql`
    SELECT * FROM ${all} AS sent
    WHERE NOT EXISTS (SELECT FROM ${dropped} AS dropped WHERE position = sent.position)`;
  return keepRows(tx, all.count - dropped.count, columns, rest);
}
