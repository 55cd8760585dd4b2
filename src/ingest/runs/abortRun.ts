import type { Ingest } from '../Ingest';
import { failRun } from './failRun';
import { readOpenRun } from './readOpenRun';

export async function abortRun({ db }: Ingest, runId: number, reason: string): Promise<void> {
  await readOpenRun(db, runId);
  await failRun(db, runId, reason);
}
