import type { Queryable, Transaction } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { DROPPED_BY_SQL, RECAST, TYPE_UNVERIFIED } from '../../model/gateWarnings';
import type { Problem } from '../../model/records';
import { groupBy } from '../../util/lists';
import { type Plan, planChanges } from '../apply/planChanges';
import { refreshStatistics } from '../apply/refreshStatistics';
import { edgeChanges, insertChanges, type ReportedRun } from '../apply/reportChanges';
import { discardBatches } from '../apply/unpackBatches';
import { writeChanges } from '../apply/writeChanges';
import { insertBatch, insertProblems } from '../runs/batchStatements';
import { packClaims } from '../runs/packBatch';
import { ensureScopes } from '../runs/scopes';
import type { Inference } from './inferClaims';
import { selectKeys, type View } from './View';

export interface QueueEntry {
  /** The run to report to, and the observation's position in it. */
  runId: number | null;
  position: number | null;
  /** The runs that wait for it, which may include that one. */
  waitingRunIds?: number[];
  /** No result has been stored since its SQL changed. */
  hasNewSql?: boolean;
}

export interface Result {
  view: View;
  inference: Inference;
  entry: QueueEntry;
}

/** A result with the scope that its claims go into. */
type PlacedResult = Result & { scopeId: number };

/** Batches under this id live only inside the transaction that stages them. */
const NO_RUN = 0;

/** What inference changes is listed from here on, after all that the run itself changes. */
const FIRST_INFERRED_POSITION = 1_000_000_000;

const PROBLEM_PREFIX = 'In raw_code: ';
/** Tells inference's problems from the uploader's own, which may have the same codes. */
export const FROM_INFERENCE = sql`starts_with(message, ${PROBLEM_PREFIX})`;

export async function readQueueEntries(
  db: Queryable,
  views: View[],
): Promise<Map<View, QueueEntry>> {
  const rows = await db.query<QueueEntry & { resourceId: number; scopeId: number }>(sql`
    SELECT resource_id AS "resourceId", scope_id AS "scopeId", position,
           coalesce(sql_run_id, run_id) AS "runId", sql_run_id IS NOT NULL AS "hasNewSql",
           array_remove(other_run_ids || run_id, NULL) AS "waitingRunIds"
    FROM pending_analysis JOIN (${selectKeys(views)}) AS chosen USING (resource_id, scope_id)`);
  const byIds = new Map(views.map((view) => [`${view.resourceId} ${view.scopeId}`, view]));
  return new Map(rows.map((row) => [byIds.get(`${row.resourceId} ${row.scopeId}`)!, row]));
}

/**
 * Stores each view's inference as a snapshot of a scope of its own, through the ordinary plan, and
 * takes the `settled` views off the queue.
 */
export async function writeInferences(
  tx: Transaction,
  results: Result[],
  settled: View[],
): Promise<void> {
  if (results.length === 0) return;
  const scopeIds = await ensureScopes(
    tx,
    results.map(({ view: { sourceId, scopeName, resourceId } }) => ({
      sourceId,
      origin: 'inferred',
      name: scopeName,
      ownerId: resourceId,
    })),
  );
  await refreshStatistics(tx, 'scope', results.length);
  const placed = results.map((result, index) => ({ ...result, scopeId: scopeIds[index] }));
  const plan = await planInferences(tx, placed);

  const byRun = groupBy(placed, ({ entry }) => entry.runId);
  const runs = await tx.query<ReportedRun>(sql`
    SELECT id, source_id AS "sourceId", false AS "dryRun" FROM run
    WHERE id = ANY(${[...byRun.keys()]}::int[]) ORDER BY id`);
  for (const run of runs) await reportInferences(tx, plan, run, byRun.get(run.id)!);

  await writeChanges(tx, plan, waitersOf(results.map(({ entry }) => entry)));
  // Last, since writing queues the readers of changed columns, and these have been solved together.
  await tx.execute(sql`
    DELETE FROM pending_analysis WHERE (resource_id, scope_id) IN (${selectKeys(settled)})`);
}

/** The runs that wait for some views. Those that get their reports come last. */
export function waitersOf(entries: QueueEntry[]): number[] {
  const reporting = new Set(entries.flatMap(({ runId }) => runId ?? []));
  const waiting = new Set(entries.flatMap(({ waitingRunIds = [] }) => waitingRunIds));
  const others = [...waiting].filter((id) => !reporting.has(id));
  return [others, [...reporting]].flatMap((ids) => ids.sort((a, b) => a - b));
}

export async function planInferences(tx: Transaction, results: PlacedResult[]): Promise<Plan> {
  const claims = results
    .flatMap(({ inference, scopeId }) => inference.claims.map((claim) => ({ claim, scopeId })))
    .map((it, position) => ({ ...it, position, uri: it.claim.uri }));
  const scopeIds = claims.map((it) => it.scopeId);
  await tx.execute(insertBatch(sql`SELECT ${NO_RUN}::int, 0`, packClaims(claims), scopeIds));
  const plan = await planChanges(tx, NO_RUN, { scopeIds: results.map((it) => it.scopeId) });
  await discardBatches(tx, NO_RUN);
  return plan;
}

/**
 * Adds to a run's report the columns and edges that its own source gains and loses, and the warnings
 * of all the views. A dry run marks each change with its view, so that it can take it back.
 */
export async function reportInferences(
  tx: Transaction,
  plan: Plan,
  run: ReportedRun,
  results: PlacedResult[],
): Promise<void> {
  const own = results.filter(({ view }) => view.sourceId === run.sourceId);
  const isOwn = sql`scope_id = ANY(${own.map((it) => it.scopeId)}::int[])`;
  const marks = Object.fromEntries(own.map(({ scopeId, view }) => [scopeId, { view: view.uri }]));
  const mark = (scopeId = sql`scope_id`): Sql =>
    run.dryRun ? sql`(${JSON.stringify(marks)}::jsonb -> ${scopeId}::text)` : sql`NULL::jsonb`;
  const declared = own.flatMap(({ inference }) => inference.declaredColumns);
  await insertChanges(
    tx,
    plan,
    run,
    sql`
      SELECT greatest(max(position), ${FIRST_INFERRED_POSITION}) FROM run_change
      WHERE run_id = ${run.id}`,
    sql`
      SELECT 'ADDED'::change, NULL::edge_kind, resource_id, NULL::int, ${mark()}
      FROM ${plan.changed} AS changed WHERE ${isOwn} AND NOT replaces AND parent_id IS NOT NULL
      UNION ALL
      SELECT 'REMOVED', NULL, resource_id, NULL, '{"previousType": "column"}' || coalesce(${mark()}, '{}')
      FROM ${plan.removed} AS removed JOIN resource ON id = resource_id
      WHERE ${isOwn} AND properties @> '{"inferred": true}' AND uri <> ALL(${declared}::text[])
      UNION ALL (${edgeChanges(plan, isOwn, mark(sql`min(scope_id)`))})`,
  );
  await reportProblems(tx, run.id, results);
  if (run.dryRun) await reportUnlisted(tx, plan, run.id, own);
}

/**
 * Tells the gate of the changes that only the SQL shows: a column that it returned and no longer does,
 * though a catalog lists it, and a column that it casts to another type.
 */
async function reportUnlisted(
  tx: Transaction,
  plan: Plan,
  runId: number,
  own: PlacedResult[],
): Promise<void> {
  const uris = own.flatMap(({ inference }) => [
    ...inference.declaredColumns,
    ...inference.columns.map(({ uri }) => uri),
  ]);
  const unreturned = own.flatMap(({ inference }) => inference.unreturned);
  const isOwn = sql`scope_id = ANY(${own.map((it) => it.scopeId)}::int[])`;
  await tx.execute(sql`
    DELETE FROM run_problem WHERE run_id = ${runId} AND ${FROM_INFERENCE} AND uri = ANY(${uris}::text[])`);
  await tx.execute(sql`
    WITH recast AS (
      SELECT resource_id, changed.properties -> 'cast_type' AS cast_type
      FROM ${plan.changed} AS changed WHERE ${isOwn}
      UNION ALL SELECT resource_id, NULL FROM ${plan.removed} AS removed WHERE ${isOwn}
    )
    INSERT INTO run_problem (run_id, severity, code, message, uri)
    SELECT ${runId}::int, 'WARNING'::severity, ${DROPPED_BY_SQL}::text,
           ${`${PROBLEM_PREFIX}The SQL no longer returns this column, which a source still observes.`}::text, uri
    FROM resource WHERE uri = ANY(${unreturned}::text[]) AND id IN (
      SELECT to_id FROM ${plan.closing} AS closing WHERE ${isOwn}
      UNION SELECT resource_id FROM ${plan.removed} AS removed WHERE ${isOwn})
    UNION ALL
    SELECT ${runId}, 'WARNING', ${TYPE_UNVERIFIED}, ${PROBLEM_PREFIX + RECAST}, uri
    FROM recast JOIN resource ON id = resource_id
    WHERE observed AND uri = ANY(${uris}::text[]) AND uri <> ALL(${unreturned}::text[])
      AND cast_type IS DISTINCT FROM properties -> 'cast_type'
      AND (cast_type #>> '{}' = lower(replace(properties ->> 'native_data_type', ' ', ''))) IS NOT TRUE`);
}

/** As warnings, since the observations have landed. They replace those of an earlier round. */
export async function reportProblems(
  tx: Transaction,
  runId: number,
  results: Result[],
): Promise<void> {
  await tx.execute(sql`
    DELETE FROM run_problem WHERE run_id = ${runId} AND ${FROM_INFERENCE}
      AND uri = ANY(${results.map(({ view }) => view.uri)})`);
  const problems = results.flatMap(({ view: { uri }, inference, entry }) =>
    inference.problems.map(({ code, message }): Problem => ({
      severity: 'WARNING',
      code,
      message: PROBLEM_PREFIX + message,
      index: entry.position ?? undefined,
      uri,
    })),
  );
  if (problems.length > 0) await tx.execute(insertProblems(sql`SELECT ${runId}::int, 0`, problems));
}
