import type { Database } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import { toStorable } from '../../model/storableText';
import { runIsMissing } from './readOpenRun';

/** Ends an unfinished run as FAILED and discards what it staged. An ended run stays as it is. */
export function failRun(db: Database, runId: number, reason: string): Promise<void> {
  return failRuns(db, sql`id = ${runId} FOR UPDATE`, reason);
}

/** Fails the runs whose server or client has gone: those past their lease, or every one. */
export function failAbandonedRuns(db: Database, which: 'expired' | 'all'): Promise<void> {
  const abandoned = sql`(${which === 'all'} OR leased_until < now()) FOR UPDATE SKIP LOCKED`;
  return failRuns(db, abandoned, 'The run was abandoned before it finished. Send it again.');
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

/** The second statement also sees a batch that was stored while the first waited for its lock. */
async function failRuns(db: Database, chosen: Sql, reason: string): Promise<void> {
  await db.execute(sql`
    UPDATE run SET status = 'FAILED', error = ${toStorable(reason)}, finished_at = now()
    WHERE id IN (SELECT id FROM run WHERE status = 'RUNNING' AND ${chosen})`);
  await db.execute(sql`
    DELETE FROM staged_batch
    WHERE NOT EXISTS (SELECT FROM run WHERE id = run_id AND status = 'RUNNING')`);
}
