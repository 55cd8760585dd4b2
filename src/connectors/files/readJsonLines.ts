import { messageOf, UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import type { FileRecord } from './FileRecord';

/**
 * One record for each line that is not blank. A line that is not JSON is a fault of its own, unless
 * it is the last and has no line break: then the input was cut short, and none of it is trusted.
 */
export async function* readJsonLines(
  text: AsyncIterable<string>,
  name: string,
): AsyncGenerator<FileRecord> {
  let line = 0;
  let rest = '';
  for await (const piece of text) {
    const lines = piece.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    for (const whole of lines) {
      checkLength(whole, ++line, name);
      if (whole.trim() !== '') yield parseLine(whole, line);
    }
    checkLength(rest, line + 1, name);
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

function checkLength(text: string, line: number, name: string): void {
  if (text.length <= limits.recordBytes) return;
  throw new UserError(
    `Line ${line} of ${name} is longer than the limit of ${limits.recordBytes} bytes for one ` +
      'record. JSON Lines has one record on each line.',
    'RECORD_TOO_LARGE',
  );
}
