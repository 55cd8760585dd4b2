import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { z } from 'zod';
import { messageOf, UserError } from '../../model/errors';
import { readMigrations } from '../migrate';
import * as format from './format';

export type BackupPart =
  | { header: format.Header }
  | { heading: format.TableHeading }
  /** Of the table last headed, as the text of a JSON array. */
  | { rows: string };

export interface CheckedBackup {
  path: string;
  header: format.Header;
}

const BATCH_CHARACTERS = 2 * 1024 * 1024;
const LINE_CHARACTERS = 256 * 1024 * 1024;
const OPENING = `{"format":"${format.FORMAT}",`;

/** Reads a whole backup, and refuses it unless it is intact and this version can restore it. */
export async function checkBackup(path: string): Promise<CheckedBackup> {
  let header: format.Header | undefined;
  for await (const part of readBackup(path)) if ('header' in part) header = part.header;
  return { path, header: header! };
}

/** The parts of a backup, in bounded memory. Damage may show only at the end. */
export async function* readBackup(path: string): AsyncGenerator<BackupPart> {
  const hash = createHash('sha256');
  let state: 'start' | 'header' | 'table' | 'end' = 'start';
  let rows: string[] = [];
  let characters = 0;
  for await (const lines of readLines(path)) {
    for (const line of lines) {
      const isRow = state === 'table' && line.startsWith('[');
      if (rows.length > 0 && (!isRow || characters > BATCH_CHARACTERS)) {
        yield { rows: `[${rows.join()}]` };
        [rows, characters] = [[], 0];
      }
      if (isRow) {
        rows.push(line);
        characters += line.length;
      } else if (state === 'start') {
        yield { header: parseHeader(line) };
        state = 'header';
      } else if (state === 'end') {
        throw damaged('it goes on past its end');
      } else if (line.startsWith('{"table"')) {
        yield { heading: parse(format.tableSchema, line) };
        state = 'table';
      } else {
        const { sha256 } = parse(format.trailerSchema, line);
        if (sha256 !== hash.copy().digest('hex')) throw damaged('its checksum does not match');
        state = 'end';
      }
      hash.update(`${line}\n`);
    }
  }
  if (state !== 'end') throw state === 'start' ? notABackup() : damaged('it is cut short');
}

async function* readLines(path: string): AsyncGenerator<string[]> {
  const text = pipeline(createReadStream(path), createGunzip(), () => {}).setEncoding('utf8');
  let rest = '';
  try {
    for await (const piece of text) {
      const lines: string[] = piece.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      if (rest.length > LINE_CHARACTERS) throw new Error('a line is far too long');
      yield lines;
    }
  } catch (error) {
    const cause = messageOf(error);
    if (cause === 'incorrect header check') throw notABackup();
    throw damaged(cause === 'unexpected end of file' ? 'it is cut short' : cause);
  }
  if (rest !== '') yield [rest];
}

function parseHeader(line: string): format.Header {
  if (!line.startsWith(OPENING)) throw notABackup();
  const { version } = parse(format.headerSchema.pick({ version: true }), line);
  if (version > format.VERSION) throw fromNewerVersion(`format ${version}`);
  const header = parse(format.headerSchema, line);
  const known = readMigrations();
  const unknown = header.migrations.find((name) => !known.has(name));
  if (unknown) throw fromNewerVersion(`the migration ${JSON.stringify(unknown)}`);
  return header;
}

function parse<Value>(schema: z.ZodType<Value>, line: string): Value {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    throw damaged('a line is not what belongs there');
  }
}

export function damaged(cause: string): UserError {
  return new UserError(`The backup is damaged (${cause}). Nothing was changed. Use another copy.`);
}

function notABackup(): UserError {
  return new UserError(
    'This is not a backup as "headwater backup" writes it, packed with gzip. Nothing was changed.',
  );
}

function fromNewerVersion(sign: string): UserError {
  return new UserError(
    `The backup is from a newer Headwater (it has ${sign}). Nothing was changed. Upgrade first.`,
  );
}
