import { messageOf, UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import type { FileRecord } from './FileRecord';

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
  longestLine: number = limits.recordBytes,
): AsyncGenerator<FileRecord> {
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
    for (const whole of lines) {
      if (whole.length > longestLine) throw tooLong(line + 1, name);
      line++;
      if (whole.trim() !== '') yield parseLine(whole, line);
    }
    if (rest.length > longestLine) throw tooLong(line + 1, name);
  }
  if (rest.trim() === '') return;
  const last = parseLine(rest, line + 1);
  if (last.fault) {
    throw new UserError(
      `Line ${last.line} of ${name} is not JSON and has no line break, so the input seems to be ` +
        'cut short. Nothing was changed.',
    );
  }
  yield last;
}

function parseLine(untrimmed: string, line: number): FileRecord {
  // Trimming also drops the byte-order marks of files that were joined together.
  const text = untrimmed.trim();
  try {
    return { line, text, value: JSON.parse(text) };
  } catch (error) {
    return { line, text, fault: `This is not JSON (${messageOf(error)}).` };
  }
}

function tooLong(line: number, name: string): UserError {
  return new UserError(
    `Line ${line} of ${name} is longer than the limit of ${limits.recordBytes} bytes for one ` +
      'record. JSON Lines has one record on each line.',
    'RECORD_TOO_LARGE',
  );
}
