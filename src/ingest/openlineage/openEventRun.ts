import { PRIORITIES } from '../../model/sourceSettings';
import type { Ingest } from '../Ingest';
import { openRun } from '../runs/openRun';

const SETTINGS = { priority: PRIORITIES.openLineage, openProperties: true };

export function openEventRun(ingest: Ingest, source: string, dryRun = false): Promise<number> {
  return openRun(ingest, { source, settings: SETTINGS, dryRun });
}
