import { setTimeout } from 'node:timers/promises';
import { pruneHistory, retireUnseen, vacuumEmbedded } from '../ingest/admin/upkeep';
import { settleInference } from '../ingest/infer/settleInference';
import { failAbandonedRuns } from '../ingest/runs/runState';
import type { Services } from './Services';

interface Chore {
  name: string;
  seconds: number;
  run(): Promise<unknown> | undefined;
}

const OFTEN = 5;

/** Each is safe to run on several servers at once. */
function chores({ settings, store, ingest, eventDrain }: Services): Chore[] {
  const { upkeepSeconds: seldom, retentionDays } = settings;
  return [
    {
      name: 'fail abandoned runs',
      seconds: OFTEN,
      run: () => failAbandonedRuns(store.db, 'expired'),
    },
    {
      name: 'refresh the indexes',
      seconds: OFTEN,
      run: () => store.index?.refresh().then(() => store.words?.refresh()),
    },
    { name: 'apply OpenLineage events', seconds: OFTEN, run: () => eventDrain.drain() },
    { name: 'analyse queued SQL', seconds: OFTEN, run: () => settleInference(ingest) },
    { name: 'retire the unseen', seconds: seldom, run: () => retireUnseen(ingest) },
    { name: 'prune history', seconds: seldom, run: () => pruneHistory(ingest, retentionDays) },
    { name: 'vacuum', seconds: 60, run: vacuumEmbedded(ingest) },
  ];
}

/** Runs each chore now and then at its own interval. Returns a function that stops them. */
export function startUpkeep(services: Services): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const loops = chores(services).map(async ({ name, seconds, run }) => {
    while (!signal.aborted) {
      await run()?.catch((err) => services.log.warn({ err }, `Could not ${name}.`));
      await setTimeout(seconds * 1000, undefined, { signal }).catch(() => {});
    }
  });
  return async () => {
    stopping.abort();
    await Promise.all(loops);
  };
}
