import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { Piscina } from 'piscina';
import type { CheckTask } from './checkWorker';
import type { PackedBatch } from './packBatch';

/** Postgres stores no more than this many can check. */
export const THREADS = Math.min(availableParallelism(), 3);

let pool: Piscina<CheckTask, PackedBatch> | undefined;

export function checkInThread(task: CheckTask): Promise<PackedBatch> {
  return (pool ??= startPool()).run(task);
}

function startPool(): Piscina<CheckTask, PackedBatch> {
  const started = new Piscina<CheckTask, PackedBatch>({
    name: 'checkLines',
    // From the sources too, a thread runs the built script.
    filename: resolve(__dirname, '../../../dist/ingest/runs/checkWorker.js'),
    minThreads: 0,
    maxThreads: THREADS,
    // With its next batch at hand, a thread need not wait for the main one.
    concurrentTasksPerWorker: 2,
    idleTimeout: 2_000,
    // With room for a few batches among the young objects, the collector seldom copies one.
    resourceLimits: { maxOldGenerationSizeMb: 512, maxYoungGenerationSizeMb: 96 },
  });
  // A thread that fails between tasks is replaced, and must not end the process.
  return started.on('error', () => {});
}
