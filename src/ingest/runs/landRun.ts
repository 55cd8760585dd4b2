import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import { activateSource } from '../admin/activateSource';
import { type Coverage, planChanges } from '../apply/planChanges';
import { reportChanges } from '../apply/reportChanges';
import { snapshotRefusal } from '../apply/snapshotRefusal';
import { writeChanges } from '../apply/writeChanges';
import { previewInference } from '../infer/previewInference';
import { hasQueuedAnalysis, settleRun } from '../infer/settleInference';
import type { Ingest } from '../Ingest';
import { failingOnError } from './failRun';
import { whileLeased } from './lease';
import { type OpenRun, readOpenRun } from './readOpenRun';

export interface Landing {
  /** Runs first, under the write lock, and says what the run retires unless it sent it again. */
  prepare(tx: Transaction, run: OpenRun): Promise<Coverage>;
  /** Runs last, in the same transaction, unless the run is dry or refused. */
  landed?(tx: Transaction, run: OpenRun): Promise<void>;
  /** Refuse a run that is empty or would retire most of its source. */
  guarded?: boolean;
}

/** Ends a run: its changes and its report are committed together, or it is marked FAILED. */
export async function landRun(ingest: Ingest, runId: number, landing: Landing): Promise<void> {
  const { db } = ingest;
  const queuedAnalysis = await failingOnError(db, runId, () =>
    whileLeased(db, runId, () => db.write((tx) => land(ingest, tx, runId, landing))),
  );
  if (queuedAnalysis) await settleRun(ingest, runId);
}

/** Answers whether the run left SQL to be analysed. */
async function land(
  { analyzer }: Ingest,
  tx: Transaction,
  runId: number,
  landing: Landing,
): Promise<boolean> {
  const run = await readOpenRun(tx, runId, 'lock');
  await checkStagedBatches(tx, run);
  const coverage = await landing.prepare(tx, run);
  await planChanges(tx, run.id, coverage);
  const counts = await reportChanges(tx, run);
  const refusal = landing.guarded ? await snapshotRefusal(tx, run.sourceId) : undefined;

  if (run.dryRun) {
    await previewInference(tx, analyzer, coverage, run.id);
  } else if (!refusal) {
    if (!coverage.deletedSourceId) await activateSource(tx, run.sourceId, run.sourceSettings);
    await writeChanges(tx, coverage, run.id);
    await landing.landed?.(tx, run);
  }
  await tx.execute(sql`
    UPDATE run SET
      status = ${refusal ? 'FAILED' : 'SUCCEEDED'}, error = ${refusal ?? null},
      finished_at = greatest(clock_timestamp(), (SELECT at FROM revision))
    WHERE id = ${run.id}`);
  // A refused run changed nothing, and its report says so. A dry one tells what would change.
  if (refusal && !run.dryRun) {
    await tx.execute(sql`DELETE FROM run_change WHERE run_id = ${run.id}`);
  } else {
    await tx.execute(sql`
      UPDATE run SET (created, updated, unchanged, removed)
        = (${counts.created}, ${counts.updated}, ${counts.unchanged}, ${counts.removed})
      WHERE id = ${run.id}`);
  }
  return hasQueuedAnalysis(tx, run.id);
}

async function checkStagedBatches(tx: Transaction, run: OpenRun): Promise<void> {
  const [{ batches }] = await tx.query<{ batches: number }>(
    sql`SELECT count(*)::int AS batches FROM staged_batch WHERE run_id = ${run.id}`,
  );
  if (batches === run.batches) return;
  throw new UserError('Postgres restarted and lost part of the upload. Send it again.', 'CONFLICT');
}
