import { Semaphore } from 'async-mutex';
import type { Database, Transaction } from '../../db/Database';
import { empty, sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import type { Problem } from '../../model/records';
import { activateSource } from '../admin/sources';
import { reportStrayChecks, writeChecks } from '../apply/applyChecks';
import { type Retirement, type Plan, planChanges } from '../apply/planChanges';
import { reportChanges, type RunCounts, snapshotRefusal } from '../apply/reportChanges';
import { discardBatches } from '../apply/unpackBatches';
import { writeChanges } from '../apply/writeChanges';
import { type Preview, type PreviewCheck, previewInference } from '../infer/previewInference';
import { OVERLAY_LIMITS, readOverlay } from '../infer/readOverlay';
import { settleRun } from '../infer/settleInference';
import { FROM_INFERENCE } from '../infer/writeInferences';
import type { Ingest } from '../Ingest';
import { insertProblems } from './batchStatements';
import {
  failingOnError,
  type OpenRun,
  readOpenRun,
  requireBatches,
  whileLeased,
  whileOpen,
} from './runState';

/** What the caller adds to the transaction that applies a run. */
interface RunSteps {
  /**
   * Runs first, and says what the run retires unless it sent it again. It holds the write lock,
   * unless the run is dry.
   */
  prepare(tx: Transaction, run: OpenRun): Promise<Retirement>;
  /** Runs last, in the same transaction, unless the run is dry or refused. */
  landed?(tx: Transaction, run: OpenRun): Promise<void>;
  /** Refuse a run that is empty or would retire most of its source. */
  guarded?: boolean;
}

/** Ends a run: its changes and its report are committed together, or it is marked FAILED. */
export async function landRun(ingest: Ingest, runId: number, steps: RunSteps): Promise<void> {
  if (await commitRun(ingest, runId, steps)) await settleRun(ingest, runId);
}

/** Like `landRun`, but only returns whether the run queued SQL, which the caller then settles. */
export function commitRun(ingest: Ingest, runId: number, steps: RunSteps): Promise<boolean | void> {
  const { db } = ingest;
  return failingOnError(db, runId, () =>
    whileLeased(db, runId, async () =>
      (await readOpenRun(db, runId)).dryRun
        ? dryRun(ingest, runId, steps)
        : db.write((tx) => land(tx, runId, steps)),
    ),
  );
}

/** Returns whether the run left SQL to be analysed. */
async function land(tx: Transaction, runId: number, steps: RunSteps): Promise<boolean> {
  const run = await lockRun(tx, runId);
  const retirement = await steps.prepare(tx, run);
  const plan = await planChanges(tx, run.id, retirement);
  const review = await reviewPlan(tx, plan, run, steps.guarded);
  let queuedAnalysis = false;
  if (!review.refusal) {
    if (!retirement.deletedSourceId) await activateSource(tx, run.sourceId, run.sourceSettings);
    queuedAnalysis = await writeChanges(tx, plan, [run.id]);
    await writeChecks(tx, plan, run);
    await steps.landed?.(tx, run);
  }
  await endRun(tx, run, review);
  return queuedAnalysis;
}

const MOST_PREVIEWS = 4;
const SERIALIZATION_FAILURE = '40001';

/** Dry runs queue without a connection, so that they cannot starve others of the pool. */
const connections = new Semaphore(2);
/** Each dry run holds its overlay in memory. */
const dryRuns = new Semaphore(4);

const NOT_PREVIEWED: Problem = {
  severity: 'WARNING',
  code: 'SQL_NOT_PREVIEWED',
  message:
    'The report leaves out the columns and lineage that would be inferred from SQL, since the ' +
    `dry run changes over ${OVERLAY_LIMITS.columns} columns or ${OVERLAY_LIMITS.sqlBytes} bytes ` +
    'of SQL. Send it in parts to see them.',
};

/**
 * Reports what a run would change, as of one revision, without the write lock. A plan that calls for
 * analysis is let go while its inference is previewed, and is then made again. The run ends in that
 * second snapshot, if all that the preview read is still the same there.
 */
function dryRun(ingest: Ingest, runId: number, steps: RunSteps): Promise<void> {
  const { db } = ingest;
  const report: Preview['report'] = (write) =>
    inSnapshot(db, (tx) => readOpenRun(tx, runId, 'lock').then(() => write(tx)));
  return dryRuns.runExclusive(async () => {
    let prepared: Retirement | undefined;
    let holds: PreviewCheck | undefined;
    for (let previews = 0; ; previews++) {
      const unfinished = await inSnapshot(db, async (tx) => {
        const run = await lockRun(tx, runId);
        const retirement = prepared ?? (await steps.prepare(tx, run));
        const plan = await planChanges(tx, runId, retirement);
        const overlay = await readOverlay(tx, plan, run);
        const isPreviewed = await holds?.(tx, overlay);
        if (isPreviewed === false) await dropPreview(tx, runId);
        if (overlay === 'too large') {
          await tx.execute(insertProblems(sql`SELECT ${runId}::int, 0`, [NOT_PREVIEWED]));
        } else if (overlay && !isPreviewed) {
          return { run, retirement, overlay };
        }
        await endRun(tx, run, await reviewPlan(tx, plan, run, steps.guarded));
        return undefined;
      });
      if (!unfinished) return;
      if (previews === MOST_PREVIEWS) {
        const cause = "Other uploads kept changing the tables that this dry run's SQL reads.";
        throw new UserError(`${cause} Send it again.`, 'CONFLICT');
      }
      const { run, retirement, overlay } = unfinished;
      prepared = retirement;
      holds = await whileOpen(db, runId, (ended) =>
        previewInference(ingest, { run, overlay, ended, report }),
      );
    }
  });
}

/** Tries again if another transaction got at the run's row or a new scope first. */
async function inSnapshot<Result>(
  db: Database,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  const endIfAbandoned = sql`SET LOCAL idle_in_transaction_session_timeout = '60s'`;
  const begin = sql`
    BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off; ${db.embedded ? empty : endIfAbandoned}`;
  for (;;) {
    try {
      return await connections.runExclusive(() => db.transaction(work, begin));
    } catch (error) {
      if ((error as { code?: string }).code !== SERIALIZATION_FAILURE) throw error;
    }
  }
}

async function dropPreview(tx: Transaction, runId: number): Promise<void> {
  await tx.execute(sql`DELETE FROM run_change WHERE run_id = ${runId}`);
  await tx.execute(sql`DELETE FROM run_problem WHERE run_id = ${runId} AND ${FROM_INFERENCE}`);
}

interface Review {
  counts: RunCounts;
  refusal?: string;
}

/** Keeps others from feeding or failing a run, and checks that all that it staged is there. */
async function lockRun(tx: Transaction, runId: number): Promise<OpenRun> {
  const run = await readOpenRun(tx, runId, 'lock');
  await requireBatches(tx, run);
  return run;
}

/** Stores a plan's changes in the run's report and, if it is `guarded`, may refuse it. */
async function reviewPlan(
  tx: Transaction,
  plan: Plan,
  run: OpenRun,
  guarded = false,
): Promise<Review> {
  const report = await reportChanges(tx, plan, run);
  if (run.checks > 0) await reportStrayChecks(tx, plan, run.id);
  const refusal = guarded ? await snapshotRefusal(tx, plan, report, run) : undefined;
  return { counts: report.counts, refusal };
}

/** A refused run changed nothing, and its report says so. A dry one tells what would change. */
async function endRun(tx: Transaction, run: OpenRun, review: Review): Promise<void> {
  const { refusal = null } = review;
  const isVoid = refusal !== null && !run.dryRun;
  if (isVoid) {
    await tx.execute(sql`
      WITH added AS (DELETE FROM run_addition WHERE run_id = ${run.id})
      DELETE FROM run_change WHERE run_id = ${run.id}`);
  }
  const { created = 0, updated = 0, unchanged = 0, removed = 0 } = isVoid ? {} : review.counts;
  await discardBatches(tx, run.id);
  await tx.execute(sql`
    UPDATE run SET
      status = ${refusal ? 'FAILED' : 'SUCCEEDED'}, error = ${refusal}, refused = ${refusal !== null},
      finished_at = greatest(clock_timestamp(), (SELECT at FROM revision)),
      (created, updated, unchanged, removed) = (${created}, ${updated}, ${unchanged}, ${removed})
    WHERE id = ${run.id}`);
}
