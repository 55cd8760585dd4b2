import { LRUCache } from 'lru-cache';
import { fingerprinter } from '../records/fingerprint';
import { RecordChecker } from '../records/RecordChecker';
import { type StoredRules, toUploadRules } from '../records/UploadRules';
import { splitLines } from './groupRecords';
import { packBatch, type PackedBatch } from './packBatch';

export interface CheckTask {
  sourceId: number;
  rules: StoredRules;
  /** As `joinLines` gives them. */
  lines: string;
  /** Where they stand in their run, if they have been numbered already. */
  positions?: number[];
}

/** A checker takes longer to make and to warm up than a batch does to check. */
const checkers = new LRUCache<string, RecordChecker>({
  max: 8,
  memoMethod: (rules) => new RecordChecker(toUploadRules(JSON.parse(rules))),
});

/** What the threads of `checkInThread` run. */
export function checkLines({ sourceId, rules, lines, positions }: CheckTask): PackedBatch {
  const checker = checkers.memo(JSON.stringify(rules));
  const fingerprintOf = fingerprinter(sourceId, rules);
  const records = splitLines(lines).map((record) => {
    const checked = checker.checkIncoming(record);
    const { claim, sent, problems } = checked;
    // A line that is recognised is not read, so the report must have nothing to say of it.
    if (claim && problems.length === 0 && sent!.spelling === sent!.uri) {
      claim.fingerprint = fingerprintOf(record.json!);
    }
    return checked;
  });
  return packBatch(records, positions);
}
