import { UserError } from '../../model/errors';
import type { Ingest } from '../Ingest';
import { landRun } from '../runs/landRun';
import type { IncomingRecords } from '../runs/stageRecords';
import type { Fold } from './Fold';
import { JobUpdate } from './JobUpdate';
import { openEventRun } from './openEventRun';

export interface ImportOptions {
  source: string;
  dryRun?: boolean;
  force?: boolean;
}

/** Applies events as one run, and answers its id. Unless the run lands, none of them is kept. */
export async function importEvents(
  ingest: Ingest,
  fold: Fold,
  { source, dryRun, force }: ImportOptions,
  events: IncomingRecords,
): Promise<number> {
  const update = new JobUpdate(fold);
  let index = 0;
  for await (const { value, line, fault } of events) {
    try {
      if (fault) throw new UserError(fault);
      update.add(fold.read(value));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const code = fault ? 'INVALID_JSON' : 'INVALID_EVENT';
      update.skip({ code, message: error.message, index, line });
    }
    index++;
  }

  const runId = await openEventRun(ingest, source, dryRun);
  await landRun(ingest, runId, {
    guarded: !force,
    prepare: (tx, run) => update.stage(tx, run),
    landed: (tx, run) => update.save(tx, run),
  });
  return runId;
}
