import { JSONParser } from '@streamparser/json';
import { messageOf, UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { parseJson } from '../../model/parse';
import type { IncomingRecord } from '../../model/records';
import { peek } from '../../util/streams';
import { nameOf, readText } from './readText';

/** A record as a file holds it. One from a JSON array has no line. */
export interface FileRecord extends IncomingRecord {
  /** Its line of JSON Lines as it was written, even if that is not JSON. */
  text?: string;
}

/** The records of a JSON file holding an object or an array, or of a JSON Lines file. */
export async function* readJsonRecords(
  path: string,
  encoding?: string,
): AsyncGenerator<FileRecord> {
  const { head, text } = await peek(readText(path, encoding));
  yield* readJsonText(head, text, path);
}

/** The same, for a caller that has looked at the `head` of the file's `text`. */
export async function* readJsonText(
  head: string,
  text: AsyncIterable<string>,
  path: string,
): AsyncGenerator<FileRecord> {
  const start = head.trimStart();
  const isArray = start.startsWith('[');
  if (!isArray && holdsLines(path, start)) yield* readJsonLines(text, nameOf(path));
  else yield* readJsonValues(text, nameOf(path), isArray);
}

/** Standard input has no name to go by, and many tools call their JSON Lines `.json`. */
function holdsLines(path: string, head: string): boolean {
  if (/\.(jsonl|ndjson)(\.gz)?$/i.test(path)) return true;
  if (head === '') return path === '-';
  // The first line may be a broken one.
  return head.split(/[\r\n]+/, 2).some((line) => /^\{.*\}$/s.test(line.trimEnd()));
}

/** A line feed, or a carriage return alone between two records, which no line of JSON can hold. */
const FIRST_BREAK = /\n|\}[ \t]*\r[\r \t]*\{/;
/** Kept of the pieces before, in case the first break lies across two. */
const TAIL_CHARACTERS = 100;

/**
 * One record for each line that is not blank. A line that is not JSON is a fault of its own, unless
 * it is the last and has no line break: then the input was cut short, and none of it is trusted.
 */
export async function* readJsonLines(
  text: AsyncIterable<string>,
  name: string,
  longestLine?: number,
): AsyncGenerator<FileRecord> {
  for await (const lines of splitJsonLines(text, name, longestLine)) {
    for (const { line, text } of lines) yield { line, text, ...parseJson(text) };
  }
}

/** The same lines before they are parsed, a few at a time. */
export async function* splitJsonLines(
  text: AsyncIterable<string>,
  name: string,
  longestLine: number = limits.recordBytes,
): AsyncGenerator<{ line: number; text: string }[]> {
  let line = 0;
  let rest = '';
  let tail = '';
  let lineBreak: string | RegExp | undefined;
  for await (let piece of text) {
    if (!lineBreak) {
      const first = FIRST_BREAK.exec(tail + piece)?.[0];
      tail = (tail + piece).slice(-TAIL_CHARACTERS);
      if (first) {
        lineBreak = first === '\n' ? first : /\r\n?|\n/;
        [piece, rest] = [rest + piece, ''];
      }
    }
    const lines = piece.split(lineBreak ?? '\n');
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    const long = [...lines, rest].findIndex(({ length }) => length > longestLine);
    // Trimming also drops the byte-order marks of files that were joined together.
    yield (long < 0 ? lines : lines.slice(0, long))
      .map((whole) => ({ line: ++line, text: whole.trim() }))
      .filter(({ text }) => text !== '');
    if (long >= 0) throw tooLong(line + 1, name);
  }
  const last = { line: line + 1, text: rest.trim() };
  if (last.text === '') return;
  if (parseJson(last.text).fault) {
    throw new UserError(
      `Line ${last.line} of ${name} is not JSON and has no line break, so the input seems to be ` +
        'cut short. Nothing was changed.',
    );
  }
  yield [last];
}

function tooLong(line: number, name: string): UserError {
  return new UserError(
    `Line ${line} of ${name} is longer than the limit of ${limits.recordBytes} bytes for one ` +
      'record. JSON Lines has one record on each line.',
    'RECORD_TOO_LARGE',
  );
}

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
