import { setImmediate } from 'node:timers/promises';
import { contentOf } from '../../model/parse';
import type { IncomingRecord } from '../../model/records';
import type { CheckedRecord, RecordChecker } from '../records/RecordChecker';

export type IncomingRecords = Iterable<IncomingRecord> | AsyncIterable<IncomingRecord>;

/** Records that have yet to be parsed. One with a fault has an empty line. */
export interface Lines {
  texts: string[];
  /** All that each record has beside its text. */
  heads: IncomingRecord[];
}

const BATCH_RECORDS = 1_000;
const BATCH_CHARACTERS = 1_000_000;
/** Checking is synchronous. A pause this often lets other requests be answered meanwhile. */
const RECORDS_BETWEEN_PAUSES = 50;
/** A shorter upload is checked sooner than a thread would start. */
const RECORDS_CHECKED_HERE = 5_000;

/** Yields records in batches: checked, or as lines where a long upload comes as text. */
export async function* groupRecords(
  checker: RecordChecker,
  records: IncomingRecords,
): AsyncGenerator<CheckedRecord[] | Lines> {
  let checked: CheckedRecord[] = [];
  let lines: Lines = { texts: [], heads: [] };
  let [size, characters, count] = [0, 0, 0];
  const take = (): CheckedRecord[] | Lines => {
    const batch = checked.length > 0 ? checked : lines;
    [checked, lines, size, characters] = [[], { texts: [], heads: [] }, 0, 0];
    return batch;
  };

  for await (const record of records) {
    // Postgres cannot hold NUL, and no JSON has one.
    const { json, fault } = record.json?.includes('\0')
      ? (contentOf(record) as IncomingRecord)
      : record;
    const { faultCode, file, line, item } = record;
    const isLine = ++count > RECORDS_CHECKED_HERE && (fault ? checked.length === 0 : !!json);
    if (isLine ? checked.length > 0 : lines.texts.length > 0) yield take();
    if (isLine) {
      lines.texts.push(json ?? '');
      lines.heads.push(file || fault ? { file, line, item, fault, faultCode } : { line });
      characters += (json ?? fault!).length + (file?.length ?? 0);
    } else {
      checked.push(checker.checkIncoming(record));
      characters += weigh(checked.at(-1)!);
      if (count % RECORDS_BETWEEN_PAUSES === 0) await setImmediate();
    }
    if (++size >= BATCH_RECORDS || characters >= BATCH_CHARACTERS) yield take();
  }
  if (size > 0) yield take();
}

function weigh({ claim, check }: CheckedRecord): number {
  if (check) return check.name.length + (check.message?.length ?? 0);
  return claim ? claim.body.length + 100 * claim.edges.length : 0;
}

/** As one string with a line for each, which is far cheaper to pass to a thread or to Postgres than a list. */
export function joinLines({ texts, heads }: Lines): string {
  return texts.map((text, index) => `${JSON.stringify(heads[index])}\t${text}`).join('\n');
}

export function splitLines(joined: string): IncomingRecord[] {
  return joined.split('\n').map((line) => {
    const tab = line.indexOf('\t');
    const record: IncomingRecord = JSON.parse(line.slice(0, tab));
    if (!record.fault) record.json = line.slice(tab + 1);
    return record;
  });
}
