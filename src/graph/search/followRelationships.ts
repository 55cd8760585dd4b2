import { Mutex } from 'async-mutex';
import { sql } from '../../db/sql';
import { compileEql, isIndexed } from '../../eql/compileEql';
import { isTransitive } from '../../eql/relationships';
import { type Expression, partsOf, type RelationshipTest } from '../../eql/tree';
import type { GraphView } from '../../model/GraphView';
import { isDense, selectIds } from '../../model/IdSet';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { indexedLinks } from '../memory/indexedLinks';
import type { ReadSession } from '../ReadSession';
import type { Adjacency } from '../walks/Adjacency';
import { readIds } from '../walks/readPairs';
import { Walker } from '../walks/Walker';

/**
 * A request follows one test at a time, since each needs scratch memory that grows with the graph.
 * The session's turns will not do: a filter is often read within one.
 */
const queues = new WeakMap<ReadSession, Mutex>();

/**
 * Works out those relationship tests of a query whose links are in memory, from the inside outward.
 * Returns a view that knows them.
 */
export async function followRelationships(
  graph: GraphReader,
  expression: Expression,
  given: GraphView,
): Promise<GraphView> {
  const queue = queues.get(graph.session) ?? new Mutex();
  queues.set(graph.session, queue);
  const reached = new Map<Expression, Int32Array>();
  const view = { ...given, reached };
  for (const part of partsOf(expression).reverse()) {
    const links = part.kind === 'related' && (await indexedLinks(graph, part.relationship));
    if (links) reached.set(part, await queue.runExclusive(() => follow(graph, part, links, view)));
  }
  return view;
}

/** Postgres finds where a test starts, and a walk what it is true of. */
async function follow(
  graph: GraphReader,
  { test, relationship, hops = Infinity }: RelationshipTest,
  links: Adjacency,
  view: GraphView,
): Promise<Int32Array> {
  graph.deadline.check();
  // Only what has such a link can be a start, and most resources have none.
  const nears = isIndexed(test) ? undefined : links.nears?.();
  const among = nears && !isDense(nears) ? selectIds(nears) : undefined;
  const { from, where } = compileEql(test, view, among);
  const starts = await readIds(graph, sql`SELECT id FROM ${from} AS resource WHERE ${where}`);
  const walker = new Walker(links, graph.deadline);
  const { ids } = await walker.walk([...starts], isTransitive(relationship) ? hops : 1);
  // A statement takes them as a list, or as a bit for each id of the graph.
  graph.budget.hold(ids.length * BYTES.comma + (links.size >> 3));
  return ids.toSorted();
}
