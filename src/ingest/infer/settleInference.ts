import { setTimeout } from 'node:timers/promises';
import { Semaphore } from 'async-mutex';
import type { Database } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import type { Problem } from '../../model/records';
import type { Analyze } from '../../sql/SqlAnalyzer';
import type { Ingest } from '../Ingest';
import { NO_INFERENCE } from './inferClaims';
import { inferRound } from './inferRound';
import { fitRound, VIEWS_PER_ROUND } from './solveRound';
import { RoundTooLarge } from './solveViews';
import { findViews, readViews, selectKeys, type ViewKey } from './View';
import { readQueueEntries, writeInferences } from './writeInferences';

/**
 * The most views in a round, by how often they have been attempted. Nobody knows which view made a
 * round fail or ended the server, so rounds shrink until it has failed alone, twice.
 */
const ROUND_SIZES = [VIEWS_PER_ROUND, 50, 1, 1];
const LEASE = '10 seconds';
const RENEWAL_MILLISECONDS = 2_000;
const POLL_MILLISECONDS = 100;

const SET_ASIDE: Problem = {
  severity: 'WARNING',
  code: 'SQL_SET_ASIDE',
  message:
    `The analysis failed ${ROUND_SIZES.length} times, so nothing is inferred from this SQL. ` +
    'To have it tried again, upload it with any change to the SQL, such as a comment.',
};

/** Rounds of many views share these turns, which bounds their memory. Small ones need none. */
const largeRounds = new Semaphore(2);
const SMALL_ROUND = { views: 20, bytes: 100_000 };

/** The runs that this process is settling. Null stands for analysis that no run called for. */
const settling = new Map<number | null, Promise<void>>();
/** Views whose attempt failed through no fault of theirs, and is yet to be taken back. */
const refunds: ViewKey[][] = [];

/** Waits for the analysis that a run called for and no other, and counts it as a part of the run. */
export async function settleRun(ingest: Ingest, runId: number): Promise<void> {
  await settle(ingest, runId);
  await ingest.db.execute(sql`
    UPDATE run SET finished_at = greatest(clock_timestamp(), (SELECT at FROM revision))
    WHERE id = ${runId}`);
}

/** Waits for the analysis that a change of settings or types called for. */
export function settleWithoutRun(ingest: Ingest): Promise<void> {
  return settle(ingest, null);
}

/** Works through what nobody is analysing, such as the queue that a stopped server left. */
export async function settleInference(ingest: Ingest): Promise<void> {
  const runs = await ingest.db.query<{ id: number | null }>(sql`
    SELECT run_id AS id FROM pending_analysis GROUP BY run_id
    HAVING bool_and(${isFree(ingest.db)}) ORDER BY min(attempts), run_id`);
  for (const { id } of runs) if (!settling.has(id)) await settle(ingest, id);
}

function settle(ingest: Ingest, runId: number | null): Promise<void> {
  const work = (): Promise<void> => workThrough(ingest, runId);
  const turn = (settling.get(runId) ?? Promise.resolve()).then(work, work).finally(() => {
    if (settling.get(runId) === turn) settling.delete(runId);
  });
  settling.set(runId, turn);
  return turn;
}

async function workThrough(ingest: Ingest, runId: number | null): Promise<void> {
  const { db, log } = ingest;
  const analyze = ingest.analyzer.newCaller();
  const awaited =
    runId === null
      ? sql`run_id IS NULL`
      : sql`(run_id = ${runId} OR ${runId} = ANY(earlier_run_ids))`;
  let most = VIEWS_PER_ROUND;
  for (;;) {
    await refundAttempts(db);
    const [{ waiting, attempts }] = await db.query<{
      waiting: boolean;
      attempts: number | null;
    }>(sql`
      SELECT count(*) > 0 AS waiting, min(attempts) FILTER (WHERE ${isFree(db)}) AS attempts
      FROM pending_analysis WHERE ${awaited}`);
    if (!waiting) return;
    if (attempts === null) {
      await setTimeout(POLL_MILLISECONDS);
      continue;
    }
    const due = sql`${awaited} AND attempts = ${attempts} AND ${isFree(db)}`;
    const size = Math.min(most, ROUND_SIZES[attempts] ?? 1);
    const first = sql`SELECT * FROM pending_analysis WHERE ${due} ORDER BY 1, 2 LIMIT ${size}`;
    const keys = fitRound(await findViews(db, first));
    if (attempts >= ROUND_SIZES.length) {
      await setAside(ingest, keys);
      continue;
    }
    try {
      await inTurn(keys, () => attempt(db, analyze, keys, due, runId));
    } catch (err) {
      if (err instanceof RoundTooLarge) most = Math.ceil(keys.length / 4);
      else if (err instanceof UserError) throw err;
      else log?.warn({ err, runId }, 'Could not analyse queued SQL. It will be tried again.');
    }
  }
}

export function inTurn<Result>(keys: ViewKey[], work: () => Promise<Result>): Promise<Result> {
  const bytes = keys.reduce((sum, it) => sum + it.bytes, 0);
  const isSmall = keys.length <= SMALL_ROUND.views && bytes <= SMALL_ROUND.bytes;
  return isSmall ? work() : largeRounds.runExclusive(work);
}

/**
 * Counts an attempt before making it, so that one which ends the server counts too. It is taken back
 * if the database is lost, the server is told to stop, or the round only has to be smaller.
 */
async function attempt(
  db: Database,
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
    if (error instanceof UserError || error instanceof RoundTooLarge) {
      refunds.push(taken);
      await refundAttempts(db).catch(() => {});
    } else {
      await updateQueue(db, taken, sql`leased_until = NULL`);
    }
    throw error;
  } finally {
    clearInterval(timer);
  }
}

async function refundAttempts(db: Database): Promise<void> {
  for (let keys; (keys = refunds.pop());) {
    try {
      await updateQueue(db, keys, sql`attempts = greatest(attempts - 1, 0), leased_until = NULL`);
    } catch (error) {
      refunds.push(keys);
      throw error;
    }
  }
}

/** Returns the views that it updated. It skips those that a writer holds, so it cannot deadlock. */
async function updateQueue(
  db: Database,
  keys: ViewKey[],
  assignments: Sql,
  condition: Sql = sql`true`,
): Promise<ViewKey[]> {
  const rows = await db.query<{ ids: string }>(sql`
    UPDATE pending_analysis SET ${assignments}
    WHERE (resource_id, scope_id) IN (
      SELECT resource_id, scope_id FROM pending_analysis
      WHERE (resource_id, scope_id) IN (${selectKeys(keys)}) AND ${condition} FOR UPDATE SKIP LOCKED)
    RETURNING resource_id || ' ' || scope_id AS ids`);
  const updated = new Set(rows.map(({ ids }) => ids));
  return keys.filter((it) => updated.has(`${it.resourceId} ${it.scopeId}`));
}

/** The embedded database has one server, so a lease from before its start is void. */
function isFree(db: Database): Sql {
  const isVoid = sql`leased_until < ${new Date(performance.timeOrigin)}::timestamptz + ${LEASE}::interval`;
  return sql`coalesce(${db.embedded ? isVoid : sql`leased_until < now()`}, true)`;
}

/** Gives up on views. What was inferred from their earlier SQL goes, and a warning says why. */
async function setAside({ db, log }: Ingest, keys: ViewKey[]): Promise<void> {
  const inference = { ...NO_INFERENCE, problems: [SET_ASIDE] };
  const uris = await db.write(async (tx) => {
    const failed = await findViews(
      tx,
      sql`
        SELECT * FROM pending_analysis
        WHERE (resource_id, scope_id) IN (${selectKeys(keys)}) AND attempts >= ${ROUND_SIZES.length}`,
    );
    const views = await readViews(tx, failed);
    const entries = await readQueueEntries(tx, views);
    const results = [...entries].map(([view, entry]) => ({ view, inference, entry }));
    await writeInferences(tx, results, views);
    return views.map(({ uri }) => uri);
  });
  for (const uri of uris) log?.warn({ uri, code: SET_ASIDE.code }, SET_ASIDE.message);
}
