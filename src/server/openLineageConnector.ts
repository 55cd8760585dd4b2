import path from 'node:path';
import { Piscina } from 'piscina';
import type { MergeOutcome } from '../connectors/openlineage/mergeWorker';
import { readEvent } from '../connectors/openlineage/readEvent';
import type { EventConnector, MergedJob } from '../ingest/openlineage/EventConnector';
import { UserError } from '../model/errors';

let pool: Piscina<string[], MergeOutcome> | undefined;

export const openLineageConnector: EventConnector = {
  read(value) {
    const event = readEvent(value);
    return { ...event, history: JSON.stringify(event.history) };
  },
  merge,
};

/** Merges in a thread with a heap of its own, so that a job too large for it ends only that thread. */
async function merge(histories: string[]): Promise<MergedJob> {
  pool ??= startPool();
  const outcome = await pool.run(histories).catch((error) => {
    if (error?.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    return { fault: 'Merging its history ran out of memory.' };
  });
  if ('fault' in outcome) throw new UserError(outcome.fault);
  return outcome;
}

function startPool(): Piscina<string[], MergeOutcome> {
  const started = new Piscina<string[], MergeOutcome>({
    // From the sources too, a thread runs the built script.
    filename: path.resolve(__dirname, '../../dist/connectors/openlineage/mergeWorker.js'),
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: 60_000,
    resourceLimits: { maxOldGenerationSizeMb: 1024 },
  });
  // A thread that fails between tasks is replaced, and must not end the process.
  return started.on('error', () => {});
}
