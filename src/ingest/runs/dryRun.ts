import { Semaphore } from 'async-mutex';
import type { Database, Transaction } from '../../db/Database';
import { empty, sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import type { Problem } from '../../model/records';
import { type Coverage, planChanges } from '../apply/planChanges';
import { type PreviewCheck, previewInference } from '../infer/previewInference';
import { OVERLAY_LIMITS, readOverlay } from '../infer/readOverlay';
import type { Ingest } from '../Ingest';
import { endRun, lockRun, reviewPlan } from './endRun';
import { insertProblems } from './insertProblems';
import type { RunSteps } from './landRun';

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
export function dryRun(ingest: Ingest, runId: number, steps: RunSteps): Promise<void> {
  const { db } = ingest;
  return dryRuns.runExclusive(async () => {
    let prepared: Coverage | undefined;
    let holds: PreviewCheck | undefined;
    for (let previews = 0; ; previews++) {
      const unfinished = await inSnapshot(db, async (tx) => {
        const run = await lockRun(tx, runId);
        const coverage = prepared ?? (await steps.prepare(tx, run));
        const plan = await planChanges(tx, runId, coverage);
        const overlay = await readOverlay(tx, plan, run);
        const isPreviewed = await holds?.(tx, overlay);
        if (isPreviewed === false) await dropPreview(tx, runId);
        if (overlay === 'too large') {
          await tx.execute(insertProblems(sql`SELECT ${runId}::int, 0`, [NOT_PREVIEWED]));
        } else if (overlay && !isPreviewed) {
          return { run, coverage, overlay };
        }
        await endRun(tx, run, await reviewPlan(tx, plan, run, steps.guarded));
        return undefined;
      });
      if (!unfinished) return;
      if (previews === MOST_PREVIEWS) {
        const cause = "Other uploads kept changing the tables that this dry run's SQL reads.";
        throw new UserError(`${cause} Send it again.`, 'CONFLICT');
      }
      const { run, coverage, overlay } = unfinished;
      prepared = coverage;
      holds = await previewInference(ingest, run, overlay, (work) => inSnapshot(db, work));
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
  await tx.execute(sql`
    DELETE FROM run_problem WHERE run_id = ${runId} AND starts_with(message, 'In raw_code: ')`);
}
