import type { Transaction } from '../../db/Database';
import { FIELD_TYPES, STATED_EDGES } from '../../db/fragments';
import { sql, type Sql } from '../../db/sql';
import { keepRows, type Rows } from './keepRows';
import { isAnnotation, type Plan } from './planChanges';

export interface RunCounts {
  created: number;
  updated: number;
  unchanged: number;
  removed: number;
}

export interface ReportedRun {
  id: number;
  sourceId: number;
  dryRun: boolean;
}

interface Report {
  counts: RunCounts;
  /** The source's properties for each affected resource that it claimed, before and after the plan. */
  compared: Rows;
}

/** Stores what a plan adds to, changes in and removes from its source's claims, and counts it. */
export async function reportChanges(
  tx: Transaction,
  plan: Plan,
  run: ReportedRun,
): Promise<Report> {
  await reportRepeats(tx, plan, run.id);
  const compared = await compareClaims(tx, plan, run.sourceId);
  const edges = edgeChanges(plan, notStatedElsewhere(plan, run.sourceId));
  const changes = sql`(${resourceChanges(plan, compared)}) UNION ALL (${edges})`;
  if (run.dryRun) await insertChanges(tx, plan, run, sql`0`, changes);
  else await packChanges(tx, run.id, changes);
  return { counts: await countRecords(tx, plan, run.sourceId), compared };
}

/**
 * Numbers changes on from `after`, and stores them. The ids that a dry run planned will go to other
 * URIs, so its report keeps the URIs instead.
 */
export async function insertChanges(
  tx: Transaction,
  { named }: Plan,
  run: Pick<ReportedRun, 'id' | 'dryRun'>,
  after: Sql,
  changes: Sql,
): Promise<void> {
  const numbered = numberChanges(run.id, after, changes);
  const byUri = sql`
    SELECT run_id, position, change, edge_kind,
           CASE WHEN subject.id IS NULL THEN resource_id END, CASE WHEN target.id IS NULL THEN to_id END,
           coalesce(detail, '{}')
             || jsonb_strip_nulls(jsonb_build_object('uri', subject.uri, 'toUri', target.uri))
    FROM (${numbered}) AS it
    LEFT JOIN ${named} AS subject ON subject.id = resource_id AND subject.is_new
    LEFT JOIN ${named} AS target ON target.id = to_id AND target.is_new`;
  await tx.execute(sql`
    INSERT INTO run_change (run_id, position, change, edge_kind, resource_id, to_id, detail)
    ${run.dryRun ? byUri : numbered}`);
}

const ADDITIONS_IN_A_ROW = 1_000;

/** A first upload adds millions. Only the gate searches changes, and it reads those of dry runs. */
async function packChanges(tx: Transaction, runId: number, changes: Sql): Promise<void> {
  await tx.execute(sql`
    WITH numbered AS (${numberChanges(runId, sql`0`, changes)}), packed AS (
      INSERT INTO run_addition (run_id, last_position, edge_kind, positions, resource_ids, to_ids)
      SELECT ${runId}, max(position), edge_kind, array_agg(position::int), array_agg(resource_id),
             array_agg(to_id) FILTER (WHERE edge_kind IS NOT NULL)
      FROM numbered WHERE change = 'ADDED' GROUP BY position / ${ADDITIONS_IN_A_ROW}, edge_kind
    )
    INSERT INTO run_change (run_id, position, change, edge_kind, resource_id, to_id, detail)
    SELECT * FROM numbered WHERE change <> 'ADDED'`);
}

function numberChanges(runId: number, after: Sql, changes: Sql): Sql {
  return sql`
    SELECT ${runId}::int AS run_id, row_number() OVER () + (${after}) AS position, *
    FROM (${changes}) AS it (change, edge_kind, resource_id, to_id, detail)`;
}

async function reportRepeats(tx: Transaction, plan: Plan, runId: number): Promise<void> {
  const { sent, repeatedClaims, repeatedUsage } = plan;
  if (repeatedClaims.count + repeatedUsage.count === 0) return;
  await tx.execute(sql`
    WITH compared AS (
      SELECT dropped.*, coalesce(kept.spelling, dropped.uri) AS kept_spelling
      FROM ${repeatedClaims} AS dropped
      JOIN ${sent} AS kept ON kept.position = last
      JOIN scope ON scope.id = dropped.scope_id AND origin = 'declared'
    )
    INSERT INTO run_problem (run_id, severity, index, uri, code, message)
    SELECT ${runId}, 'WARNING', position, uri,
           CASE WHEN spelling = kept_spelling THEN 'DUPLICATE_URI' ELSE 'FOLDED_URI' END,
           CASE WHEN spelling = kept_spelling THEN 'This URI is sent more than once.'
                ELSE format('%s and %s are the same URI.', to_json(spelling), to_json(kept_spelling))
           END || format(' The last record, at position %s, stands.', last)
    FROM compared`);
  await tx.execute(sql`
    INSERT INTO run_problem (run_id, severity, index, uri, code, message)
    SELECT ${runId}, 'WARNING', position, resource_uri, 'DUPLICATE_USAGE',
           'A later record has the same user, resource and time, and replaces this one. '
           || 'To add them up, send one record with their total as its count.'
    FROM ${repeatedUsage} AS dropped`);
}

/** A claim that equals the one ranked just before it adds nothing, and is not merged. */
function compareClaims(tx: Transaction, plan: Plan, sourceId: number): Promise<Rows> {
  const { changed, removed, outgoing, affectedStored } = plan;
  return keepRows(
    tx,
    changed.count + removed.count,
    'resource_id int, before jsonb, after jsonb, declared boolean',
    sql`
      WITH stored AS (
        SELECT resource_id, origin, name, properties, outgoing.scope_id IS NULL AS stays
        FROM observation JOIN scope ON scope.id = scope_id
        LEFT JOIN (${outgoing}) AS outgoing USING (resource_id, scope_id)
        WHERE (source_id = ${sourceId}) IS TRUE AND resource_id IN (${affectedStored})
      )
      SELECT resource_id,
             merge_claims(properties ORDER BY origin, name) FILTER (WHERE was AND adds) AS before,
             merge_claims(properties ORDER BY origin, name) FILTER (WHERE stays AND adds) AS after,
             bool_or(was AND origin = 'declared') AS declared
      FROM (
        SELECT *, properties IS DISTINCT FROM lag(properties)
          OVER (PARTITION BY resource_id, was, stays ORDER BY origin, name) AS adds
        FROM (
          SELECT *, true AS was FROM stored
          UNION ALL
          SELECT resource_id, origin, name, properties, true, false
          FROM ${changed} AS changed JOIN scope ON scope.id = scope_id
          WHERE resource_id IN (SELECT resource_id FROM stored)
        ) AS claim
      ) AS claim
      GROUP BY resource_id`,
  );
}

/** A source that has only an expression for another's column neither holds nor retires that column. */
function resourceChanges({ affected }: Plan, compared: Rows): Sql {
  const wasHeld = sql`NOT ${isAnnotation(sql`before`)}`;
  return sql`
    (SELECT 'ADDED'::change, NULL::edge_kind, resource_id, NULL::int, NULL::jsonb FROM (
       SELECT resource_id FROM (${affected}) AS it
       WHERE NOT EXISTS (SELECT FROM ${compared} AS compared
         WHERE resource_id = it.resource_id AND (${wasHeld} OR after IS NULL))
       ORDER BY resource_id) AS it
     GROUP BY resource_id ORDER BY resource_id)
    UNION ALL
    (SELECT CASE WHEN after IS NULL THEN 'REMOVED' ELSE 'CHANGED' END::change,
            NULL, resource_id, NULL,
            jsonb_strip_nulls(jsonb_build_object(
              'type', after -> 'type', 'previousType', before -> 'type',
              'dataType', after -> 'native_data_type',
              'previousDataType', before -> 'native_data_type',
              'properties', ARRAY(
                SELECT key FROM jsonb_object_keys(before || after) AS key
                WHERE before -> key IS DISTINCT FROM after -> key ORDER BY key)))
     FROM ${compared} AS compared WHERE ${wasHeld} AND before IS DISTINCT FROM after
     ORDER BY resource_id)`;
}

/** Rows of run_change for the planned edges, named `it`, that meet a condition. */
export function edgeChanges(
  { opening, closing }: Plan,
  condition: Sql,
  detail: Sql = sql`NULL::jsonb`,
): Sql {
  // By kind and then by `from_id`, as one number, which Postgres sorts several times sooner.
  const place = sql`array_position((SELECT enum_range(NULL::edge_kind)), kind)::bigint << 32 | from_id`;
  return sql`
    SELECT CASE WHEN bool_and(opens) THEN 'ADDED' WHEN bool_or(opens) THEN 'CHANGED'
                ELSE 'REMOVED' END::change, min(kind), min(from_id), to_id, ${detail}
    FROM (
      SELECT *, ${place} AS place FROM (
        SELECT scope_id, kind, from_id, to_id, true AS opens FROM ${opening} AS opening
        UNION ALL SELECT scope_id, kind, from_id, to_id, false FROM ${closing} AS closing
      ) AS it
      WHERE ${condition} ORDER BY place, to_id
    ) AS it
    GROUP BY place, to_id ORDER BY place, to_id`;
}

/** Leaves out an edge that another of the source's claims states both before and after. */
function notStatedElsewhere({ closing }: Plan, sourceId: number): Sql {
  return sql`
    NOT EXISTS (
      SELECT FROM ${STATED_EDGES}
      WHERE (kind, from_id, to_id) = (it.kind, it.from_id, it.to_id) AND closed_revision IS NULL
        AND EXISTS (SELECT FROM scope WHERE id = edge.scope_id AND (source_id = ${sourceId}) IS TRUE)
        AND NOT EXISTS (
          SELECT FROM ${closing} AS closing
          WHERE (declarer_id, scope_id, kind, from_id, to_id)
              = (edge.declarer_id, edge.scope_id, edge.kind, edge.from_id, edge.to_id)))`;
}

async function countRecords(tx: Transaction, plan: Plan, sourceId: number): Promise<RunCounts> {
  const { sent, removed, usage } = plan;
  // Counted by scope first, so that each scope is looked up once and no other is read.
  const isDeclared = sql`
    (SELECT source_id = ${sourceId} AND origin = 'declared' FROM scope WHERE id = scope_id)`;
  const [counts] = await tx.query<RunCounts>(sql`
    WITH retired AS MATERIALIZED (SELECT scope_id, count(*) FROM ${removed} AS removed GROUP BY 1),
    claimed AS MATERIALIZED (
      SELECT scope_id, hash = stored_hash AS same, count(*) FROM ${sent} AS sent
      WHERE hash IS NOT NULL GROUP BY 1, 2
    )
    SELECT coalesce(sum(count) FILTER (WHERE same IS NULL), 0)::int AS created,
           coalesce(sum(count) FILTER (WHERE NOT same), 0)::int AS updated,
           coalesce(sum(count) FILTER (WHERE same), 0)::int AS unchanged,
           (SELECT coalesce(sum(count), 0)::int FROM retired WHERE ${isDeclared}) AS removed
    FROM (
      SELECT same, count FROM claimed WHERE ${isDeclared}
      UNION ALL SELECT count = stored_count, 1 FROM ${usage} AS usage
    ) AS record`);
  return counts;
}

const SMALLEST_GUARDED_SOURCE = 20;
const REMEDY = 'Nothing was changed. If that is intended, send it again with force (--force).';

/** Why a planned and reported snapshot looks like an accident, if it does. */
export async function snapshotRefusal(
  tx: Transaction,
  { sent, removed, retirement }: Plan,
  { compared }: Report,
  { sourceId, checks }: { sourceId: number; checks: number },
): Promise<string | undefined> {
  const scopes = sql`SELECT id FROM scope WHERE source_id = ${sourceId} AND origin = 'declared'`;
  // A table that has become a partition of another is not lost.
  const partitions = sql`
    SELECT part.name FROM ${compared} AS parent,
      jsonb_array_elements_text(jsonb_path_query_array(after, '$.partitions[*]')) AS part (name)
    WHERE part.name IS NOT NULL`;
  const [{ empty, retired }] = await tx.query<{ empty: boolean; retired: number }>(sql`
    SELECT NOT EXISTS (SELECT FROM ${sent} AS sent
      WHERE (SELECT origin FROM scope WHERE id = scope_id) = 'declared') AS empty,
      least(count(*), ${retirement.mostLost ?? null}::int)::int AS retired
    FROM ${compared} AS compared
    WHERE declared AND after IS NULL AND before ->> 'type' <> ALL(${FIELD_TYPES})
      AND before ->> 'name' NOT IN (${partitions})`);
  const isOfChecksAlone = checks > 0 && removed.count === 0;
  if (empty && !isOfChecksAlone) return `The snapshot holds no observation. ${REMEDY}`;
  if (retired * 2 <= SMALLEST_GUARDED_SOURCE) return undefined;

  const [{ held }] = await tx.query<{ held: number }>(sql`
    SELECT count(DISTINCT resource_id)::int AS held FROM observation
    WHERE scope_id IN (${scopes}) AND properties ->> 'type' <> ALL(${FIELD_TYPES})`);
  if (held < SMALLEST_GUARDED_SOURCE || retired * 2 <= held) return undefined;
  return `The snapshot would retire ${retired} of the source's ${held} resources. ${REMEDY}`;
}
