import type { Ingest } from '../Ingest';
import { failingOnError } from './failRun';
import { finishRun, type RunEnding } from './finishRun';
import { whileLeased } from './lease';
import { openRun, type RunOpening } from './openRun';
import { type IncomingRecords, stageRecords } from './stageRecords';

export type UploadOptions = RunOpening & RunEnding;

/** One whole run, from opening to report. Answers its id. */
export async function uploadRecords(
  ingest: Ingest,
  options: UploadOptions,
  records: IncomingRecords,
): Promise<number> {
  const { db } = ingest;
  const runId = await openRun(ingest, options);
  await failingOnError(db, runId, () =>
    whileLeased(db, runId, () => stageRecords(db, runId, records)),
  );
  await finishRun(ingest, runId, options);
  return runId;
}
