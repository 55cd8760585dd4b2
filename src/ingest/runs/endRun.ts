import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import type { Plan } from '../apply/planChanges';
import { reportChanges, type RunCounts } from '../apply/reportChanges';
import { snapshotRefusal } from '../apply/snapshotRefusal';
import { discardBatches } from '../apply/unpackBatches';
import { type OpenRun, readOpenRun } from './readOpenRun';

export interface Review {
  counts: RunCounts;
  refusal?: string;
}

/** Keeps others from feeding or failing a run, and checks that all that it staged is there. */
export async function lockRun(tx: Transaction, runId: number): Promise<OpenRun> {
  const run = await readOpenRun(tx, runId, 'lock');
  const [{ batches }] = await tx.query<{ batches: number }>(
    sql`SELECT count(*)::int AS batches FROM staged_batch WHERE run_id = ${run.id}`,
  );
  if (batches === run.batches) return run;
  throw new UserError('Postgres restarted and lost part of the upload. Send it again.', 'CONFLICT');
}

/** Stores a plan's changes in the run's report and, if it is `guarded`, may refuse it. */
export async function reviewPlan(
  tx: Transaction,
  plan: Plan,
  run: OpenRun,
  guarded = false,
): Promise<Review> {
  const report = await reportChanges(tx, plan, run);
  const refusal = guarded ? await snapshotRefusal(tx, plan, report, run.sourceId) : undefined;
  return { counts: report.counts, refusal };
}

/** A refused run changed nothing, and its report says so. A dry one tells what would change. */
export async function endRun(tx: Transaction, run: OpenRun, review: Review): Promise<void> {
  const { refusal = null } = review;
  const isVoid = refusal !== null && !run.dryRun;
  if (isVoid) await tx.execute(sql`DELETE FROM run_change WHERE run_id = ${run.id}`);
  const { created = 0, updated = 0, unchanged = 0, removed = 0 } = isVoid ? {} : review.counts;
  await discardBatches(tx, run.id);
  await tx.execute(sql`
    UPDATE run SET
      status = ${refusal ? 'FAILED' : 'SUCCEEDED'}, error = ${refusal},
      finished_at = greatest(clock_timestamp(), (SELECT at FROM revision)),
      (created, updated, unchanged, removed) = (${created}, ${updated}, ${unchanged}, ${removed})
    WHERE id = ${run.id}`);
}
