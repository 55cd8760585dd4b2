import { sql } from '../../db/sql';
import { eqlError } from '../../eql/eqlError';
import { parseEql } from '../../eql/parseEql';
import { type Expression, partsOf, type Place } from '../../eql/tree';
import { messageOf, quote } from '../../model/errors';
import { batched } from '../batched';
import type { GraphReader } from '../GraphReader';
import { misspelling } from './misspelling';

const INVALID_REGULAR_EXPRESSION = '2201B';

/** Parses a query, and checks what only the database knows. A blank one is no filter. */
export async function readEql(
  graph: GraphReader,
  eql: string | null | undefined,
): Promise<Expression | undefined> {
  return eql?.trim() ? readOnce(graph, eql) : undefined;
}

/** One after another, since parsing many at once would hold the event loop. */
const readOnce = batched(async (graph, queries: string[]) => {
  const expressions: Expression[] = [];
  for (const eql of queries) {
    if (graph.deadline.needsPause) await graph.deadline.pause();
    expressions.push(await read(graph, eql).catch((error) => error));
  }
  return expressions;
});

async function read(graph: GraphReader, eql: string): Promise<Expression> {
  const expression = parseEql(eql);
  for (const part of partsOf(expression)) {
    if (!('property' in part)) continue;
    if (part.kind === 'match') await checkPattern(graph, part.pattern, part.place);
    const fault = await misspelling(graph, part.property);
    if (fault) throw eqlError(part.property.place, fault);
  }
  return expression;
}

async function checkPattern(graph: GraphReader, pattern: string, place: Place): Promise<void> {
  try {
    await graph.query(sql`SELECT '' ~ ${pattern}`);
  } catch (error) {
    if ((error as { code?: string }).code !== INVALID_REGULAR_EXPRESSION) throw error;
    const cause = messageOf(error).replace(/^.*?: /, '');
    throw eqlError(place, `The regular expression ${quote(pattern)} is not valid: ${cause}.`);
  }
}
