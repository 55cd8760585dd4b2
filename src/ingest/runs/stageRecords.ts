import type { Transaction } from '../../db/Database';
import { RecordChecker } from '../records/RecordChecker';
import { readStoredRules, toUploadRules } from '../records/UploadRules';
import { BatchQueue } from './BatchQueue';
import { checkInThread } from './checkInThread';
import { groupRecords, type IncomingRecords, joinLines } from './groupRecords';
import { packBatch } from './packBatch';
import { readOpenRun } from './runState';
import { stageBatch } from './stageBatch';
import { UnreadLines } from './UnreadLines';

export type { IncomingRecords };

/**
 * Checks records and stages them for an open run, outside any lock and in bounded memory. With
 * `mayLeaveUnread`, it may return lines that it recognised, which the caller must confirm under the lock.
 */
export async function stageRecords(
  db: Transaction,
  runId: number,
  records: IncomingRecords,
  { mayLeaveUnread = false } = {},
): Promise<UnreadLines | undefined> {
  const run = await readOpenRun(db, runId);
  const rules = await readStoredRules(db, run.openProperties);
  let unread: UnreadLines | undefined;
  let mayAsk = mayLeaveUnread && !run.dryRun;

  await BatchQueue.run(async (queue) => {
    for await (const batch of groupRecords(new RecordChecker(toUploadRules(rules)), records)) {
      if (Array.isArray(batch)) {
        await queue.add(packBatch(batch), (packed) => stageBatch(db, run, packed));
        continue;
      }
      if (mayAsk) [unread, mayAsk] = [await UnreadLines.ifAnyAreKnown(db, run, rules), false];
      if (unread) await queue.add(unread.pack(batch), (lines) => unread!.stage(db, lines));
      else {
        const checking = checkInThread({ sourceId: run.sourceId, rules, lines: joinLines(batch) });
        await queue.add(checking, (packed) => stageBatch(db, run, packed));
      }
    }
  });
  await unread?.recognize(db);
  return unread;
}
