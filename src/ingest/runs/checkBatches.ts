import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Piscina } from 'piscina';
import type { IncomingRecord } from '../../model/records';
import { type CheckedRecord, RecordChecker } from '../records/RecordChecker';
import { type StoredRules, toUploadRules } from '../records/UploadRules';
import type { CheckTask } from './checkWorker';
import { packBatch, type PackedBatch } from './packBatch';

export type IncomingRecords = Iterable<IncomingRecord> | AsyncIterable<IncomingRecord>;

const BATCH_RECORDS = 1_000;
const BATCH_CHARACTERS = 1_000_000;
/** Checking is synchronous. A pause this often lets other requests be answered meanwhile. */
const RECORDS_BETWEEN_PAUSES = 50;
/** A smaller upload is checked sooner than a thread would start. */
const RECORDS_BEFORE_THREADS = 5_000;

/** Postgres stores no more than this many can check. */
export const THREADS = Math.min(availableParallelism(), 3);

/**
 * Checks records, and yields their batches in order. Those of a long upload that are still text are
 * checked in threads, so a batch may be yielded before it is ready.
 */
export async function* checkBatches(
  rules: StoredRules,
  records: IncomingRecords,
): AsyncGenerator<{ packed: Promise<PackedBatch> }> {
  const checker = new RecordChecker(toUploadRules(rules));
  let batch: CheckTask['records'] = [];
  let [characters, count] = [0, 0];
  const pack = async (records = batch): Promise<PackedBatch> =>
    records.every((it) => 'problems' in it) ? packBatch(records) : inThread({ rules, records });

  for await (const record of records) {
    if (++count > RECORDS_BEFORE_THREADS && record.unparsed) {
      batch.push(record);
      characters += record.unparsed.text.length;
    } else {
      const checked = checker.checkIncoming(record);
      batch.push(checked);
      characters += weigh(checked);
      if (count % RECORDS_BETWEEN_PAUSES === 0) await setImmediate();
    }
    if (batch.length >= BATCH_RECORDS || characters >= BATCH_CHARACTERS) {
      yield { packed: pack() };
      [batch, characters] = [[], 0];
    }
  }
  if (batch.length > 0) yield { packed: pack() };
}

function weigh({ claim, check }: CheckedRecord): number {
  if (check) return check.name.length + (check.message?.length ?? 0);
  return claim ? claim.body.length + 100 * claim.edges.length : 0;
}

let pool: Piscina<CheckTask, PackedBatch> | undefined;

function inThread(task: CheckTask): Promise<PackedBatch> {
  pool ??= new Piscina({
    name: 'checkBatch',
    // From the sources too, a thread runs the built script.
    filename: resolve(__dirname, '../../../dist/ingest/runs/checkWorker.js'),
    minThreads: 0,
    maxThreads: THREADS,
    // A thread has its next batch at hand, and need not wait for this one's turn on a core.
    concurrentTasksPerWorker: 2,
    idleTimeout: 2_000,
    // With room for a few batches among the young objects, the collector seldom copies one.
    resourceLimits: { maxOldGenerationSizeMb: 512, maxYoungGenerationSizeMb: 96 },
    // A thread that fails between tasks is replaced, and must not end the process.
  }).on('error', () => {});
  return pool.run(task);
}
