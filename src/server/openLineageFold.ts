import type { JobHistory } from '../connectors/openlineage/JobHistory';
import { mergeHistories } from '../connectors/openlineage/mergeHistories';
import { observeJob } from '../connectors/openlineage/observeJob';
import { readEvent } from '../connectors/openlineage/readEvent';
import type { Fold } from '../ingest/openlineage/Fold';

export const openLineageFold: Fold<JobHistory> = {
  read: readEvent,
  merge: mergeHistories,
  observe: observeJob,
};
