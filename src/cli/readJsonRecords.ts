import { Readable } from 'node:stream';
import StreamValues from 'stream-json/streamers/StreamValues';
import { readJsonLines } from '../connectors/readJsonLines';
import { readText } from '../connectors/readText';
import { messageOf, UserError } from '../model/errors';
import type { IncomingRecord } from '../model/records';

/** The records of a JSON file holding an object or an array, or of a JSON Lines file. */
export async function* readJsonRecords(
  path: string,
  encoding?: string,
): AsyncGenerator<IncomingRecord> {
  const text = readText(path, encoding);
  if (/\.(jsonl|ndjson)(\.gz)?$/i.test(path)) return yield* readJsonLines(text, path);
  try {
    for await (const { value } of Readable.from(text).compose(StreamValues.withParser())) {
      for (const record of [value].flat()) yield { value: record };
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`${path} is cut short or is not JSON (${messageOf(error)}).`);
  }
}
