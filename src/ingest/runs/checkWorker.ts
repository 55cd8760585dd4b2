import { LRUCache } from 'lru-cache';
import type { IncomingRecord } from '../../model/records';
import { type CheckedRecord, RecordChecker } from '../records/RecordChecker';
import { type StoredRules, toUploadRules } from '../records/UploadRules';
import { packBatch, type PackedBatch } from './packBatch';

export interface CheckTask {
  rules: StoredRules;
  records: (IncomingRecord | CheckedRecord)[];
}

/** A checker takes longer to make and to warm up than a batch does to check. */
const checkers = new LRUCache<string, RecordChecker>({
  max: 8,
  memoMethod: (rules) => new RecordChecker(toUploadRules(JSON.parse(rules))),
});

/** What a thread of `checkBatches` runs. */
export function checkBatch({ rules, records }: CheckTask): PackedBatch {
  const checker = checkers.memo(JSON.stringify(rules));
  return packBatch(records.map((it) => ('problems' in it ? it : checker.checkIncoming(it))));
}
