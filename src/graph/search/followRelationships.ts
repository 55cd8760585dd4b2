import { sql } from '../../db/sql';
import { compileEql, isIndexed } from '../../eql/compileEql';
import { isTransitive } from '../../eql/relationships';
import { type Expression, partsOf } from '../../eql/tree';
import type { GraphView } from '../../model/GraphView';
import { isDense, selectIds } from '../../model/IdSet';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { indexedLinks } from '../memory/indexedLinks';
import { readIds } from '../walks/readPairs';
import { Walker } from '../walks/Walker';

/**
 * Works out those relationship tests of a query whose links are in memory, from the inside outward.
 * Postgres finds where each starts, and a walk what it is true of. Returns a view that knows them.
 */
export async function followRelationships(
  graph: GraphReader,
  expression: Expression,
  given: GraphView,
): Promise<GraphView> {
  const reached = new Map<Expression, Int32Array>();
  const view = { ...given, reached };
  for (const part of partsOf(expression).reverse()) {
    const links = part.kind === 'related' && (await indexedLinks(graph, part.relationship));
    if (!links) continue;
    // Only what has such a link can be a start, and most resources have none.
    const nears = isIndexed(part.test) ? undefined : links.nears?.();
    const { from, where } = compileEql(
      part.test,
      view,
      nears && !isDense(nears) ? selectIds(nears) : undefined,
    );
    const starts = await readIds(graph, sql`SELECT id FROM ${from} AS resource WHERE ${where}`);
    const hops = isTransitive(part.relationship) ? (part.hops ?? Infinity) : 1;
    const { ids } = await new Walker(links, graph.deadline).walk([...starts], hops);
    graph.budget.hold(ids.length * BYTES.comma);
    reached.set(part, ids.toSorted());
  }
  return view;
}
