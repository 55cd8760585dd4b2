import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import type { Database, Queryable } from '../../db/Database';
import { empty, sql, type Sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import { checkSourceSettings, parseSourceName, type SourceSettings } from '../../model/sources';
import { toStorable } from '../../model/storableText';
import { ensureSource } from '../admin/sources';
import type { Ingest } from '../Ingest';

export interface RunOpening {
  source: string;
  /** To create the source with. They never override an existing source's. */
  settings?: SourceSettings | null;
  dryRun?: boolean;
  /** Its batches come in later requests, which may be a while. */
  fedByClient?: boolean;
}

/** Starts a run and returns its id. Nothing else shows until it is finished. */
export async function openRun({ db, actor }: Ingest, opening: RunOpening): Promise<number> {
  const settings = checkSourceSettings(opening.settings ?? {});
  const sourceId = await ensureSource(db, parseSourceName(opening.source));
  const [{ id }] = await db.query<{ id: number }>(sql`
    INSERT INTO run (source_id, actor, dry_run, source_settings, leased_until)
    VALUES (${sourceId}, ${actor ?? null}, ${opening.dryRun ?? false}, ${settings},
            now() + ${firstLease(db, opening.fedByClient)}::interval)
    RETURNING id`);
  return id;
}

export interface OpenRun {
  id: number;
  sourceId: number;
  dryRun: boolean;
  batches: number;
  /** How many valid checks it has staged. */
  checks: number;
  /** The source's own, or what it will be created with. */
  openProperties: boolean;
  sourceSettings: SourceSettings;
}

export async function readOpenRun(db: Queryable, id: number, lock?: 'lock'): Promise<OpenRun> {
  const [run] = await db.query<OpenRun & { status: string }>(sql`
    SELECT run.id, source_id AS "sourceId", dry_run AS "dryRun", batches, checks, status,
           source_settings AS "sourceSettings",
           CASE WHEN active THEN open_properties
                ELSE source_settings @> '{"openProperties": true}' END AS "openProperties"
    FROM run JOIN source ON source.id = source_id
    WHERE run.id = ${id} ${lock ? sql`FOR UPDATE OF run` : empty}`);
  if (!run) throw await runIsMissing(db, id);
  if (run.status !== 'RUNNING') throw runHasEnded(id);
  return run;
}

/** A crash empties `staged_batch`, which then gives out the same ids again. */
export async function requireBatches(db: Queryable, run: OpenRun): Promise<void> {
  const [{ batches }] = await db.query<{ batches: number }>(
    sql`SELECT count(*)::int AS batches FROM staged_batch WHERE run_id = ${run.id}`,
  );
  if (batches === run.batches) return;
  // A run that has just been ended has no batches either.
  await readOpenRun(db, run.id);
  throw new UserError('Postgres restarted and lost part of the upload. Send it again.', 'CONFLICT');
}

export function runHasEnded(id: number): UserError {
  return new UserError(
    `Run ${id} has already ended. Send the upload again, as a new run.`,
    'CONFLICT',
  );
}

/** No id is given out twice, so one that was given out belonged to a run that has been dropped. */
export async function runIsMissing(db: Queryable, id: number): Promise<UserError> {
  const given = await db.query(sql`SELECT FROM run_id_seq WHERE is_called AND last_value >= ${id}`);
  if (given.length === 0 || id < 1) return new UserError(`There is no run ${id}.`, 'NOT_FOUND');
  return new UserError(
    `Run ${id} is gone: the database was restored from a backup, or the run was pruned. ` +
      'Send the upload again.',
    'CONFLICT',
  );
}

/** How long a run that a client feeds in batches may wait for the next one. */
export const IDLE_LEASE = '1 hour';
const BUSY_LEASE = '15 seconds';
const RENEWAL_MILLISECONDS = 3_000;

/** The lease that a run opens with. One that this process finishes itself must not outlive it. */
function firstLease(db: Database, fedByClient = false): string {
  return fedByClient || db.embedded ? IDLE_LEASE : BUSY_LEASE;
}

/**
 * Holds a short lease on a run while this process works on it, so that if the process dies another
 * soon fails the run. The embedded database has no other process, and fails its runs at start-up.
 */
export async function whileLeased<Result>(
  db: Database,
  runId: number,
  work: () => Promise<Result>,
): Promise<Result> {
  if (db.embedded) return work();
  const end = sql`now() + ${BUSY_LEASE}::interval`;
  // The work keeps the run's own row locked nearly all the time, so the lease is also kept apart.
  const renew = (): Promise<unknown> =>
    db.execute(sql`
      WITH own AS (
        UPDATE run SET leased_until = ${end}
        WHERE id = (SELECT id FROM run WHERE id = ${runId} FOR UPDATE SKIP LOCKED))
      INSERT INTO run_renewal (run_id, leased_until) VALUES (${runId}, ${end})
      ON CONFLICT (run_id) DO UPDATE SET leased_until = excluded.leased_until`);
  await renew();
  const timer = setInterval(() => renew().catch(() => {}), RENEWAL_MILLISECONDS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}

const WATCH_MILLISECONDS = 500;

/** Gives `work` a signal that aborts soon after the run is ended, on whichever server. */
export async function whileOpen<Result>(
  db: Database,
  runId: number,
  work: (ended: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const ended = new AbortController();
  const done = new AbortController();
  setMaxListeners(0, ended.signal);
  const watch = async (): Promise<void> => {
    const isOpen = sql`SELECT FROM run WHERE id = ${runId} AND status = 'RUNNING'`;
    do await setTimeout(WATCH_MILLISECONDS, undefined, { signal: done.signal });
    while ((await db.query(isOpen)).length > 0);
    ended.abort(runHasEnded(runId));
  };
  // Without the watch, the work still learns of the end when it next locks the run.
  watch().catch(() => {});
  try {
    return await work(ended.signal);
  } finally {
    done.abort();
  }
}

export async function abortRun({ db }: Ingest, runId: number, reason: string): Promise<void> {
  await readOpenRun(db, runId);
  await failRun(db, runId, reason);
}

/** Ends an unfinished run as FAILED and discards what it staged. An ended run stays as it is. */
function failRun(db: Database, runId: number, reason: string): Promise<void> {
  return failRuns(db, sql`id = ${runId} FOR UPDATE`, reason);
}

/** Fails the runs whose server or client has gone: those past their lease, or every one. */
export async function failAbandonedRuns(db: Database, which: 'expired' | 'all'): Promise<void> {
  await db.execute(sql`DELETE FROM run_renewal WHERE leased_until < now()`);
  const isExpired = sql`leased_until < now() AND id NOT IN (SELECT run_id FROM run_renewal)`;
  const abandoned = sql`(${which === 'all'} OR ${isExpired}) FOR UPDATE SKIP LOCKED`;
  await failRuns(db, abandoned, 'The run was abandoned before it finished. Send it again.');
}

export async function failingOnError<Result>(
  db: Database,
  runId: number,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const reason = error instanceof UserError ? error.message : 'The run was interrupted.';
    // If Postgres is out of reach, the run's lease expires instead.
    const isGone = await failRun(db, runId, reason)
      .then(async () => (await db.query(sql`SELECT FROM run WHERE id = ${runId}`)).length === 0)
      .catch(() => false);
    throw isGone ? await runIsMissing(db, runId) : error;
  }
}

/**
 * The later statements also see what was stored while the first waited for its lock: a batch, or the
 * part of a dry run's changes that its preview had found.
 */
async function failRuns(db: Database, chosen: Sql, reason: string): Promise<void> {
  const failed = await db.query<{ id: number }>(sql`
    UPDATE run SET status = 'FAILED', error = ${toStorable(reason)}, finished_at = now()
    WHERE id IN (SELECT id FROM run WHERE status = 'RUNNING' AND ${chosen}) RETURNING id`);
  if (failed.length > 0) {
    await db.execute(sql`DELETE FROM run_change WHERE run_id = ANY(${failed.map(({ id }) => id)})`);
  }
  await db.execute(sql`
    DELETE FROM staged_batch
    WHERE NOT EXISTS (SELECT FROM run WHERE id = run_id AND status = 'RUNNING')`);
}
