import { UserError } from '../model/errors';
import type { Place } from './tree';

/** Lines and columns count from 1, and columns count characters. */
export function eqlError({ text, offset }: Place, message: string): UserError {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  const [line, column] = [lines.length, [...lines.at(-1)!].length + 1];
  const details = { line, column };
  return new UserError(`EQL line ${line}, column ${column}: ${message}`, 'EQL_SYNTAX', details);
}
