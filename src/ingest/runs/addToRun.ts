import { sql } from '../../db/sql';
import type { Ingest } from '../Ingest';
import { failingOnError } from './failRun';
import { IDLE_LEASE } from './lease';
import { type IncomingRecords, stageRecords } from './stageRecords';

/** Feeds an open run. A failure fails the run, which could otherwise land with a part missing. */
export async function addToRun(
  { db }: Ingest,
  runId: number,
  records: IncomingRecords,
): Promise<void> {
  await failingOnError(db, runId, () => stageRecords(db, runId, records));
  await db.execute(
    sql`UPDATE run SET leased_until = now() + ${IDLE_LEASE}::interval WHERE id = ${runId}`,
  );
}
