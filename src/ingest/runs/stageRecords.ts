import { setImmediate } from 'node:timers/promises';
import type { Transaction } from '../../db/Database';
import { atPlace } from '../../model/places';
import type { IncomingRecord } from '../../model/records';
import { type CheckedRecord, RecordChecker } from '../records/RecordChecker';
import { readUploadRules } from '../records/UploadRules';
import { readOpenRun } from './readOpenRun';
import { stageBatch } from './stageBatch';

const BATCH_RECORDS = 1_000;
const BATCH_CHARACTERS = 1_000_000;
/** Checking is synchronous. A pause this often lets other requests be answered meanwhile. */
const RECORDS_BETWEEN_PAUSES = 50;

export type IncomingRecords = Iterable<IncomingRecord> | AsyncIterable<IncomingRecord>;

/** Checks records and stages them for an open run, outside any lock and in bounded memory. */
export async function stageRecords(
  db: Transaction,
  runId: number,
  records: IncomingRecords,
): Promise<void> {
  const run = await readOpenRun(db, runId);
  const checker = new RecordChecker(await readUploadRules(db, run.openProperties));
  // One batch is stored while the next is checked. Its failure surfaces at the next `await`.
  let storing = Promise.resolve();
  for await (const batch of checkInBatches(checker, records)) {
    await storing;
    storing = stageBatch(db, run, batch);
    storing.catch(() => {});
  }
  await storing;
}

async function* checkInBatches(
  checker: RecordChecker,
  records: IncomingRecords,
): AsyncGenerator<CheckedRecord[]> {
  let batch: CheckedRecord[] = [];
  let characters = 0;
  for await (const record of records) {
    const checked = check(checker, record);
    batch.push(checked);
    characters += weigh(checked);
    if (batch.length % RECORDS_BETWEEN_PAUSES === 0) await setImmediate();
    if (batch.length >= BATCH_RECORDS || characters >= BATCH_CHARACTERS) {
      yield batch;
      [batch, characters] = [[], 0];
    }
  }
  if (batch.length > 0) yield batch;
}

function check(checker: RecordChecker, record: IncomingRecord): CheckedRecord {
  const { value, fault, faultCode = 'INVALID_JSON', file, line, item } = record;
  const checked: CheckedRecord = fault
    ? { problems: [{ severity: 'ERROR', code: faultCode, message: fault }] }
    : checker.check(value);
  const place = { file, line, item };
  checked.place = place;
  checked.problems = checked.problems.map((problem) => atPlace(problem, place));
  return checked;
}

function weigh({ claim }: CheckedRecord): number {
  return claim ? claim.body.length + 100 * claim.edges.length : 0;
}
