import { JSONParser } from '@streamparser/json';
import { messageOf, UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import type { FileRecord } from './FileRecord';

/** The objects of a JSON text, or the items of its array, holding only one at a time. */
export async function* readJsonValues(
  text: AsyncIterable<string>,
  name: string,
  isArray: boolean,
): AsyncGenerator<FileRecord> {
  // The parser keeps whatever it is asked for, so of an array it is asked only for the items.
  const parser = new JSONParser({
    paths: [isArray ? '$.*' : '$'],
    keepStack: false,
    separator: '',
  });
  const records: FileRecord[] = [];
  let [line, recordLength] = [1, 0];
  let empty = !isArray;
  parser.onValue = ({ value, key }) => {
    if (typeof key === 'string') throw new Error('an object follows the array');
    records.push({ value });
    [recordLength, empty] = [0, false];
  };

  for await (const piece of text) {
    // The parser does not count lines, so it gets one at a time.
    for (const part of piece.split(/(?<=\n)/)) {
      // Indentation does not count, but the spaces of an unfinished line may be inside a string.
      recordLength += (part.endsWith('\n') ? part.trim() : part).length;
      try {
        parser.write(part);
      } catch (error) {
        const cause = messageOf(error).replace(/ (at chunk|at position|in state) .*/s, '');
        throw new UserError(`Line ${line} of ${name} is not JSON (${cause}). Nothing was changed.`);
      }
      if (recordLength > limits.recordBytes) throw tooLarge(name, line);
      if (part.endsWith('\n')) line++;
    }
    yield* records.splice(0);
  }

  try {
    parser.end();
  } catch {
    throw new UserError(`The JSON in ${name} is cut short. Nothing was changed.`);
  }
  if (empty) throw new UserError(`There is no JSON in ${name}. Nothing was changed.`);
  yield* records;
}

function tooLarge(name: string, line: number): UserError {
  return new UserError(
    `The record at line ${line} of ${name} is larger than the limit of ${limits.recordBytes} ` +
      'bytes. Several records go in an array that is the whole file, or one on each line.',
    'RECORD_TOO_LARGE',
  );
}
