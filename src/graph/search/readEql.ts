import { sql, type Sql } from '../../db/sql';
import { locateProperty, type Location } from '../../eql/compilePropertyTest';
import { eqlError } from '../../eql/errors';
import { parseEql, parseProperty } from '../../eql/parseEql';
import { type Expression, mentions, partsOf, type Place } from '../../eql/tree';
import { messageOf, quote, UserError } from '../../model/errors';
import type { GraphView } from '../../model/GraphView';
import { batched, type GraphReader } from '../GraphReader';
import { resourcesIn, viewOf } from '../timeframe';
import { countDependents } from '../walks/countDependents';
import { type Doubt, doubtProperty, findDoubts } from './findDoubts';
import { followRelationships } from './followRelationships';

const INVALID_REGULAR_EXPRESSION = '2201B';

/** The one property that is not worked out in SQL. */
export const DEPENDENT_COUNT = 'dependent_count';

/**
 * Parses a query, and checks what only the database knows. A blank one is no filter. A part that
 * cannot match adds a warning to the answer or, if `strict` and it names something unknown, is an error.
 */
export async function readEql(
  graph: GraphReader,
  eql: string | null | undefined,
  { strict = false } = {},
): Promise<Expression | undefined> {
  if (!eql?.trim()) return undefined;
  const { expression, doubts } = await readOnce(graph, eql);
  for (const { code, message, place, isMisspelling } of doubts) {
    if (isMisspelling || (strict && code.startsWith('UNKNOWN_'))) throw eqlError(place!, message);
    graph.session.warn({ code, message });
  }
  return expression;
}

/** Returns why parts of a query cannot match. */
export async function readDoubts(graph: GraphReader, eql: string | undefined): Promise<Doubt[]> {
  return eql?.trim() ? (await readOnce(graph, eql)).doubts : [];
}

interface Reading {
  expression: Expression;
  doubts: Doubt[];
}

/** One after another, since parsing many at once would hold the event loop. */
const readOnce = batched(async (graph, queries: string[]) => {
  const readings: Reading[] = [];
  for (const eql of queries) {
    if (graph.deadline.needsPause) await graph.deadline.pause();
    readings.push(await read(graph, eql).catch((error) => error));
  }
  return readings;
});

async function read(graph: GraphReader, eql: string): Promise<Reading> {
  const expression = parseEql(eql);
  for (const part of partsOf(expression)) {
    if (part.kind === 'match') await checkPattern(graph, part.pattern, part.place);
  }
  return { expression, doubts: await findDoubts(graph, expression) };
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

/** Returns the view to compile a query against. `among` selects the ids that it will be asked of. */
export async function viewFor(
  graph: GraphReader,
  expression: Expression,
  among: Sql,
): Promise<GraphView> {
  const dependentCounts = await countDependentsFor(graph, expression, among);
  return followRelationships(graph, expression, { ...viewOf(graph), dependentCounts });
}

async function countDependentsFor(
  graph: GraphReader,
  expression: Expression,
  among: Sql,
): Promise<Sql | undefined> {
  if (!mentions(expression, DEPENDENT_COUNT)) return undefined;
  const ofOthers = partsOf(expression).some(
    (it) => it.kind === 'related' && mentions(it, DEPENDENT_COUNT),
  );
  const everything = sql`SELECT id FROM ${resourcesIn(graph)} AS resource WHERE present`;
  return countDependents(graph, ofOthers ? everything : among);
}

/**
 * Finds the property that a user reads, orders by or counts by, for the ids that `among` selects.
 * With `lenient`, one that no resource has is neither an error nor a warning.
 */
export async function readProperty(
  graph: GraphReader,
  name: string,
  among: Sql,
  lenient = false,
): Promise<Location> {
  const property = parseProperty(name);
  for (const { code, message, isMisspelling } of lenient
    ? []
    : await doubtProperty(graph, property)) {
    if (isMisspelling) throw new UserError(message);
    graph.session.warn({ code, message });
  }
  return locateProperty(property, await viewFor(graph, { kind: 'present', property }, among));
}
