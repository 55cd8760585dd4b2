import { setImmediate } from 'node:timers/promises';
import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import { contentOf } from '../../model/parse';
import type { Analyze } from '../../sql/SqlAnalyzer';
import type { Ingest } from '../Ingest';
import { landRun } from '../runs/landRun';
import { failingOnError, whileLeased } from '../runs/runState';
import type { IncomingRecords } from '../runs/stageRecords';
import type { EventConnector, JobEvent } from './EventConnector';
import { openEventRun } from './eventQueue';
import { JobUpdate } from './JobUpdate';
import { ProblemWriter } from './ProblemWriter';

/** Well within the time for which Postgres lets the holder of the write lock be idle. */
const KEEP_ALIVE_MILLISECONDS = 5_000;

export interface ImportOptions {
  source: string;
  dryRun?: boolean;
  force?: boolean;
}

/** Applies events as one run, and returns its id. Unless the run lands, none of them is kept. */
export async function importEvents(
  ingest: Ingest,
  connector: EventConnector,
  { source, dryRun, force }: ImportOptions,
  events: IncomingRecords,
): Promise<number> {
  const { db, analyzer } = ingest;
  const runId = await openEventRun(ingest, source, dryRun);
  const update = new JobUpdate(connector, runId);
  let skipped = 0;
  let lastProblem = '0';
  const stage = async (on: Transaction, analyze?: Analyze): Promise<void> => {
    await update.stage(on, analyze);
    await on.execute(sql`
      UPDATE run SET received = received + ${skipped}, invalid = invalid + ${skipped}
      WHERE id = ${runId}`);
  };

  await failingOnError(db, runId, () =>
    whileLeased(db, runId, async () => {
      skipped = await readEvents(connector, events, update, new ProblemWriter(db, runId));
      [{ lastProblem }] = await db.query<{ lastProblem: string }>(sql`
        SELECT coalesce(max(id), 0)::text AS "lastProblem" FROM run_problem WHERE run_id = ${runId}`);
      await stage(db, dryRun ? analyzer.preview : analyzer.newCaller());
    }),
  );
  await landRun(ingest, runId, {
    guarded: !force,
    async prepare(tx) {
      // Another run changed one of the jobs meanwhile. The second merge holds the lock, since a
      // job that sends events all the time would overtake every merge outside it.
      if (!dryRun && !(await update.isCurrent(tx))) {
        await discardStaged(tx, runId, lastProblem);
        await keepingAlive(tx, () => stage(tx));
      }
      return update.retirement(tx);
    },
    landed: (tx) => update.save(tx),
  });
  return runId;
}

/** Adds the events to the update, and returns how many could not be read. */
async function readEvents(
  connector: EventConnector,
  events: IncomingRecords,
  update: JobUpdate,
  problems: ProblemWriter,
): Promise<number> {
  let [index, skipped] = [-1, 0];
  for await (const record of events) {
    const { file, line, item } = record;
    const { value, fault } = contentOf(record);
    index++;
    let event: JobEvent;
    try {
      if (fault) throw new UserError(fault);
      event = connector.read(value);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const code = fault ? 'INVALID_JSON' : 'INVALID_EVENT';
      await problems.error({ code, message: error.message, index, file, line, item });
      skipped++;
      await setImmediate();
      continue;
    }
    await update.add(event);
    await problems.warn(event.warnings, { file, line, item });
  }
  await problems.flush();
  return skipped;
}

async function discardStaged(tx: Transaction, runId: number, lastProblem: string): Promise<void> {
  await tx.execute(sql`
    WITH batches AS (DELETE FROM staged_batch WHERE run_id = ${runId}),
         problems AS (DELETE FROM run_problem WHERE run_id = ${runId} AND id > ${lastProblem})
    UPDATE run SET batches = 0, received = 0, checks = 0, invalid = 0 WHERE id = ${runId}`);
}

async function keepingAlive(tx: Transaction, work: () => Promise<void>): Promise<void> {
  const timer = setInterval(() => tx.query(sql`SELECT`).catch(() => {}), KEEP_ALIVE_MILLISECONDS);
  await work().finally(() => clearInterval(timer));
}
