/** The one place that calls the parser library. */
import { Dialect as ParserDialect, init, parse } from '@polyglot-sql/sdk';
import type { Dialect } from '../dialects';

/** A node of the parser's tree: an object whose one key is its type. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- hundreds of types, walked alike
export type Node = Record<string, any>;

export type Parsed = { node: Node } | { error: string; offset: number };

/** The parser's memory can no longer be trusted, so its thread has to end. */
export class ParserCrash extends Error {}

/** What `parseExpression` puts before the text. Offsets in the tree count it. */
export const PREFIX = 'SELECT ';

export async function loadParser(): Promise<void> {
  await init();
}

export function parseExpression(text: string, dialect: Dialect): Parsed {
  const name = dialect === 'postgres' ? ParserDialect.PostgreSQL : (dialect as ParserDialect);
  const result = parse(PREFIX + text, name);
  if (!result.success) {
    const error = result.error ?? '';
    if (error.startsWith('WASM')) throw new ParserCrash(error);
    return { error, offset: result.errorStart ?? 0 };
  }
  const [{ select }] = result.ast as Node[];
  const isOneExpression = select?.expressions.length === 1 && !select.from && !select.where_clause;
  return isOneExpression ? { node: select.expressions[0] } : { error: '', offset: 0 };
}
