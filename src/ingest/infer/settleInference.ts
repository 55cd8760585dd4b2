import { setTimeout } from 'node:timers/promises';
import { Semaphore } from 'async-mutex';
import { DatabaseError } from 'pg';
import type { Database } from '../../db/Database';
import { empty, sql, type Sql } from '../../db/sql';
import { isDataRefusal } from '../../db/unavailable';
import { UserError } from '../../model/errors';
import type { Problem } from '../../model/records';
import type { Analyze } from '../../sql/SqlAnalyzer';
import type { Ingest } from '../Ingest';
import { insertProblems } from '../runs/batchStatements';
import { inferRound, storedCatalog } from './inferRound';
import { setAside } from './setAside';
import { fitRound, inTurn, tablesOf, VIEWS_PER_ROUND } from './solveRound';
import { RoundTooLarge, scanView } from './solveViews';
import { findViews, selectKeys, type ViewKey } from './View';

/**
 * The most views in a round, by how many attempts count against them. Nobody knows which view's
 * results Postgres refused, or which one ended the server, so rounds shrink until it has done so
 * alone, twice. It is then set aside.
 */
const ROUND_SIZES = [VIEWS_PER_ROUND, 50, 1, 1];
/** A limit on time, memory or temporary files, which a smaller round may stay within. */
const LIMIT_SQLSTATES = /^(57014|55P03|53200|53400)/;
/** After so many single views have failed in a row, the cause is taken to be common to all. */
const MOST_LONE_FAILURES = 3;

const LEASE = '10 seconds';
const RENEWAL_MILLISECONDS = 2_000;
const POLL_MILLISECONDS = 100;

const IS_DUE = sql`set_aside_at IS NULL AND coalesce(retry_at <= now(), true)`;
const COUNT_FAILURE = sql`failures = failures + 1`;
/** The first retry comes at once, and the next ones after 1, 4, 9 and at most 300 seconds. */
const POSTPONE = sql`${COUNT_FAILURE}, retry_at = now() + least(failures ^ 2, 300) * interval '1 second'`;

const largeRounds = new Semaphore(2);

/** The runs that this process is settling. Null stands for analysis that no run called for. */
const settling = new Map<number | null, Promise<unknown>>();
/** Changes to the queue after a failure. They wait here while the database is out of reach. */
const corrections: { keys: ViewKey[]; assignments: Sql }[] = [];

/**
 * Waits for the analysis that a run called for and no other, and counts it as a part of the run. If
 * some of it has to be postponed, the run's report says so.
 */
export async function settleRun(ingest: Ingest, runId: number): Promise<void> {
  const { db } = ingest;
  const failure = await settle(ingest, runId);
  const [run] = await db.query<{ postponed: number }>(sql`
    UPDATE run SET finished_at = greatest(clock_timestamp(), (SELECT at FROM revision))
    WHERE id = ${runId}
    RETURNING (SELECT count(*)::int FROM pending_analysis WHERE ${awaitedBy(runId)}) AS postponed`);
  if (!run?.postponed) return;
  const problem: Problem = {
    severity: 'WARNING',
    code: 'SQL_POSTPONED',
    message:
      `The SQL of ${run.postponed} of the views could not be analysed yet, so their lineage is ` +
      'missing or out of date. The server keeps trying. ' +
      (failure instanceof UserError ? failure.message : 'Its log gives the cause.'),
  };
  await db.execute(insertProblems(sql`SELECT ${runId}::int, 0`, [problem]));
}

/** Waits for the analysis that a change of settings or types called for. */
export async function settleWithoutRun(ingest: Ingest): Promise<void> {
  await settle(ingest, null);
}

/** Works through what nobody is analysing: what was postponed, or what a stopped server left. */
export async function settleInference(ingest: Ingest): Promise<void> {
  const { db, log } = ingest;
  await correctQueue(db);
  const runs = await db.query<{ id: number | null }>(sql`
    SELECT run_id AS id FROM pending_analysis WHERE ${IS_DUE} GROUP BY run_id
    HAVING bool_and(${isFree(db)}) ORDER BY min(failures), min(attempts), run_id`);
  for (const { id } of runs) {
    if (settling.has(id)) continue;
    await settle(ingest, id).catch((err) => logFailure(log, id, err));
  }
}

function settle(ingest: Ingest, runId: number | null): Promise<unknown> {
  const work = (): Promise<unknown> => workThrough(ingest, runId);
  const turn = (settling.get(runId) ?? Promise.resolve()).then(work, work).finally(() => {
    if (settling.get(runId) === turn) settling.delete(runId);
  });
  settling.set(runId, turn);
  return turn;
}

/**
 * Analyses a run's views until none is due, and returns the last failure if there was one.
 *
 * A failure that is not known to be a view's fault, such as a time limit or a missing right, counts
 * against none. The next round is smaller, and starts with the views that have failed least. A view
 * that fails alone is postponed. An outage, such as a full disk, is thrown.
 */
async function workThrough(ingest: Ingest, runId: number | null): Promise<unknown> {
  const { db, log } = ingest;
  const analyze = ingest.analyzer.newCaller();
  const awaited = sql`${awaitedBy(runId)} AND ${IS_DUE}`;
  const free = sql`${awaited} AND ${isFree(db)}`;
  let fitting = VIEWS_PER_ROUND;
  let most: number | undefined;
  let failure: unknown;
  for (let loneFailures = 0; loneFailures < MOST_LONE_FAILURES;) {
    await correctQueue(db);
    const [next] = await db.query<{ isFree: boolean; failures: number; attempts: number }>(sql`
      SELECT ${isFree(db)} AS "isFree", failures, attempts FROM pending_analysis
      WHERE ${awaited} ORDER BY 1 DESC, 2, 3 LIMIT 1`);
    if (!next) return failure;
    if (!next.isFree) {
      await setTimeout(POLL_MILLISECONDS);
      continue;
    }
    most ??= Math.max(1, VIEWS_PER_ROUND / 4 ** next.failures);
    const due = sql`${free} AND attempts = ${next.attempts}`;
    const size = Math.ceil(Math.min(most, fitting, ROUND_SIZES[next.attempts] ?? 1));
    const first = sql`
      SELECT * FROM pending_analysis WHERE ${due} ORDER BY failures, resource_id, scope_id LIMIT ${size}`;
    const keys = fitRound(await findViews(db, first));
    try {
      if (next.attempts >= ROUND_SIZES.length) await setAside(ingest, keys, ROUND_SIZES.length);
      else await inTurn(largeRounds, keys, () => attempt(ingest, analyze, keys, due, runId));
      [most, loneFailures] = [most * 2, 0];
    } catch (error) {
      if (error instanceof RoundTooLarge) {
        fitting = keys.length / 4;
        continue;
      }
      const isAlone = keys.length <= 1;
      await correct(db, keys, isAlone || isOutage(error) ? POSTPONE : COUNT_FAILURE);
      if (isOutage(error)) throw error;
      logFailure(log, runId, error);
      [failure, most] = [error, Math.max(1, keys.length / 4)];
      if (isAlone) loneFailures++;
    }
  }
  // The untried views pause too. No failure counts against them, so they come first next time.
  await db.execute(sql`
    UPDATE pending_analysis
    SET retry_at = (SELECT max(retry_at) FROM pending_analysis WHERE ${awaitedBy(runId)})
    WHERE ${unlocked(free)}`);
  return failure;
}

function awaitedBy(runId: number | null): Sql {
  return runId === null
    ? sql`run_id IS NULL`
    : sql`(run_id = ${runId} OR ${runId} = ANY(other_run_ids))`;
}

function isOutage(error: unknown): boolean {
  if (!(error instanceof UserError)) return false;
  return !(error.cause instanceof DatabaseError && LIMIT_SQLSTATES.test(error.cause.code ?? ''));
}

function logFailure(log: Ingest['log'], runId: number | null, err: unknown): void {
  log?.warn({ err, runId }, 'Could not analyse queued SQL. It will be tried again.');
}

/**
 * Counts an attempt before making it, so that one which ends the server counts too. The count also
 * stands if Postgres refuses the results. Any other failure takes it back, and is thrown.
 */
async function attempt(
  { db, log }: Ingest,
  analyze: Analyze,
  wanted: ViewKey[],
  due: Sql,
  runId: number | null,
): Promise<void> {
  const lease = sql`leased_until = now() + ${LEASE}::interval`;
  const taken = await updateQueue(db, wanted, sql`attempts = attempts + 1, ${lease}`, due);
  if (taken.length === 0) return setTimeout(POLL_MILLISECONDS);

  const renew = (): Promise<unknown> =>
    updateQueue(db, taken, lease, sql`leased_until IS NOT NULL`);
  const timer = setInterval(() => db.embedded || renew().catch(() => {}), RENEWAL_MILLISECONDS);
  try {
    await inferRound(db, analyze, taken, runId);
  } catch (error) {
    if (!isDataRefusal(error)) {
      await correct(db, taken, sql`attempts = greatest(attempts - 1, 0), leased_until = NULL`);
      throw error;
    }
    logFailure(log, runId, error);
    const uris = taken.length === 1 && (await findTables(db, analyze, taken).catch(() => false));
    await correct(
      db,
      taken,
      sql`leased_until = NULL ${uris ? sql`, table_uris = ${uris}` : empty}`,
    );
  } finally {
    clearInterval(timer);
  }
}

async function findTables(db: Database, analyze: Analyze, keys: ViewKey[]): Promise<string[]> {
  const catalog = await storedCatalog(db);
  const [view] = await catalog.views(keys);
  return tablesOf(await scanView(analyze, view, catalog.rewriteUri));
}

async function correct(db: Database, keys: ViewKey[], assignments: Sql): Promise<void> {
  corrections.push({ keys, assignments });
  await correctQueue(db).catch(() => {});
}

async function correctQueue(db: Database): Promise<void> {
  for (let next; (next = corrections.shift());) {
    try {
      await updateQueue(db, next.keys, next.assignments);
    } catch (error) {
      corrections.push(next);
      throw error;
    }
  }
}

/** Returns the views that it updated. */
async function updateQueue(
  db: Database,
  keys: ViewKey[],
  assignments: Sql,
  condition: Sql = sql`true`,
): Promise<ViewKey[]> {
  const rows = await db.query<{ ids: string }>(sql`
    UPDATE pending_analysis SET ${assignments}
    WHERE ${unlocked(sql`(resource_id, scope_id) IN (${selectKeys(keys)}) AND ${condition}`)}
    RETURNING resource_id || ' ' || scope_id AS ids`);
  const updated = new Set(rows.map(({ ids }) => ids));
  return keys.filter((it) => updated.has(`${it.resourceId} ${it.scopeId}`));
}

/** Chooses rows to update. It skips those that a writer holds, so that it cannot deadlock. */
function unlocked(condition: Sql): Sql {
  return sql`(resource_id, scope_id) IN (
    SELECT resource_id, scope_id FROM pending_analysis WHERE ${condition} FOR UPDATE SKIP LOCKED)`;
}

/** The embedded database has one server, so a lease from before its start is void. */
function isFree(db: Database): Sql {
  const isVoid = sql`leased_until < ${new Date(performance.timeOrigin)}::timestamptz + ${LEASE}::interval`;
  return sql`coalesce(${db.embedded ? isVoid : sql`leased_until < now()`}, true)`;
}
