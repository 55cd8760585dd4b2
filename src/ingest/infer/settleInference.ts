import { Mutex } from 'async-mutex';
import type { Queryable } from '../../db/Database';
import { sql } from '../../db/sql';
import type { Ingest } from '../Ingest';
import { inferRound, type Writable } from './inferRound';

/** Two rounds in one process would only analyse the same views twice. */
const oneAtATime = new Mutex();

/** Works through the queue until it is empty. Any server may, and several may at once. */
export function settleInference({ db, analyzer }: Ingest): Promise<void> {
  const outside: Writable = { query: (it) => db.heavyQuery(it), write: (work) => db.write(work) };
  return oneAtATime.runExclusive(async () => {
    while (await inferRound(outside, analyzer));
  });
}

/** Waits for the analysis that a run called for, and counts it as a part of the run. */
export async function settleRun(ingest: Ingest, runId: number): Promise<void> {
  await settleInference(ingest);
  await ingest.db.execute(sql`
    UPDATE run SET finished_at = greatest(clock_timestamp(), (SELECT at FROM revision))
    WHERE id = ${runId}`);
}

export async function hasQueuedAnalysis(db: Queryable, runId: number): Promise<boolean> {
  return (
    (await db.query(sql`SELECT FROM pending_analysis WHERE run_id = ${runId} LIMIT 1`)).length > 0
  );
}
