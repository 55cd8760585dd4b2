import type { Transaction } from '../../db/Database';
import { activateSource } from '../admin/activateSource';
import { type Coverage, planChanges } from '../apply/planChanges';
import { writeChanges } from '../apply/writeChanges';
import { settleRun } from '../infer/settleInference';
import type { Ingest } from '../Ingest';
import { dryRun } from './dryRun';
import { endRun, lockRun, reviewPlan } from './endRun';
import { failingOnError } from './failRun';
import { whileLeased } from './lease';
import { type OpenRun, readOpenRun } from './readOpenRun';

/** What the caller adds to the transaction that applies a run. */
export interface RunSteps {
  /**
   * Runs first, and says what the run retires unless it sent it again. It holds the write lock,
   * unless the run is dry.
   */
  prepare(tx: Transaction, run: OpenRun): Promise<Coverage>;
  /** Runs last, in the same transaction, unless the run is dry or refused. */
  landed?(tx: Transaction, run: OpenRun): Promise<void>;
  /** Refuse a run that is empty or would retire most of its source. */
  guarded?: boolean;
}

/** Ends a run: its changes and its report are committed together, or it is marked FAILED. */
export async function landRun(ingest: Ingest, runId: number, steps: RunSteps): Promise<void> {
  const { db } = ingest;
  const queuedAnalysis = await failingOnError(db, runId, () =>
    whileLeased(db, runId, async () =>
      (await readOpenRun(db, runId)).dryRun
        ? dryRun(ingest, runId, steps)
        : db.write((tx) => land(tx, runId, steps)),
    ),
  );
  if (queuedAnalysis) await settleRun(ingest, runId);
}

/** Returns whether the run left SQL to be analysed. */
async function land(tx: Transaction, runId: number, steps: RunSteps): Promise<boolean> {
  const run = await lockRun(tx, runId);
  const coverage = await steps.prepare(tx, run);
  const plan = await planChanges(tx, run.id, coverage);
  const review = await reviewPlan(tx, plan, run, steps.guarded);
  let queuedAnalysis = false;
  if (!review.refusal) {
    if (!coverage.deletedSourceId) await activateSource(tx, run.sourceId, run.sourceSettings);
    queuedAnalysis = await writeChanges(tx, plan, [run.id]);
    await steps.landed?.(tx, run);
  }
  await endRun(tx, run, review);
  return queuedAnalysis;
}
