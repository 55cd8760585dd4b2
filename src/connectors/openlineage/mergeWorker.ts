import { messageOf } from '../../model/errors';
import type { Warning } from '../Connector';
import { MAX_HISTORY_CHARACTERS } from './JobHistory';
import { mergeHistories } from './mergeHistories';
import { observeJob } from './observeJob';

const MAX_RECORD_CHARACTERS = 128_000_000;

export type MergeOutcome =
  { history: string; records: string[]; warnings: Warning[] } | { fault: string };

/** A worker thread's task. Text goes in and out, which the main thread handles without parsing. */
export default function mergeJob(histories: string[]): MergeOutcome {
  try {
    const merged = mergeHistories(histories.map((text) => JSON.parse(text)));
    const history = JSON.stringify(merged);
    if (history.length > MAX_HISTORY_CHARACTERS) {
      return { fault: `Its history would pass the limit of ${MAX_HISTORY_CHARACTERS} characters.` };
    }
    const { records: observations, warnings } = observeJob(merged);
    const records: string[] = [];
    let characters = 0;
    for (const observation of observations) {
      const record = JSON.stringify(observation);
      characters += record.length;
      if (characters > MAX_RECORD_CHARACTERS) {
        return {
          fault: `Its records would pass the limit of ${MAX_RECORD_CHARACTERS} characters.`,
        };
      }
      records.push(record);
    }
    return { history, records, warnings };
  } catch (error) {
    return { fault: `Merging its history failed (${messageOf(error)}).` };
  }
}
