import { UserError } from '../model/errors';
import type { Place } from './tree';

/** These bound the work of one query, since the embedded database cannot stop a statement. */
export const eqlLimits = {
  length: 20_000,
  nesting: 32,
  propertyTests: 200,
  relationshipTests: 32,
  /** Postgres keeps 32 compiled. With more in a statement, it compiles each again for every row. */
  patterns: 24,
  hops: 1_000,
  days: 365_000,
  /** Of a regular expression, with each counted repeat written out. */
  patternWeight: 1_000,
} as const;

/** Lines and columns count from 1, and columns count characters. */
export function eqlError({ text, offset }: Place, message: string): UserError {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  const [line, column] = [lines.length, [...lines.at(-1)!].length + 1];
  const details = { line, column };
  return new UserError(`EQL line ${line}, column ${column}: ${message}`, 'EQL_SYNTAX', details);
}
