import { sql } from '../../db/sql';
import { compileEql, idSet, isIndexed } from '../../eql/compileEql';
import { asksForText } from '../../eql/compilePropertyTest';
import { isTransitive } from '../../eql/relationships';
import { conjunctsOf, type Expression, partsOf, type RelationshipTest } from '../../eql/tree';
import type { GraphView } from '../../model/GraphView';
import { isDense, selectIds } from '../../model/idsInSql';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { indexedLinks } from '../memory/indexedLinks';
import type { Adjacency } from '../walks/Adjacency';
import { readIds } from '../walks/readPairs';
import { Walker } from '../walks/Walker';

/**
 * Works out the relationship tests of a query from the inside outward, if the adjacency index is at
 * hand. Returns a view that knows them.
 */
export async function followRelationships(
  graph: GraphReader,
  expression: Expression,
  given: GraphView,
): Promise<GraphView> {
  const tests = partsOf(expression).filter((it) => it.kind === 'related');
  const index = tests.length > 0 && !graph.asOf && (await graph.session.index());
  if (!index) return given;
  const reached = new Map<Expression, Int32Array>();
  const view = { ...given, reached };
  const wantedTypes = findWantedTypes(expression);
  for (const test of tests.reverse()) {
    await graph.session.relationshipTests.runExclusive(async () => {
      graph.deadline.check();
      const links = await indexedLinks(graph, test.relationship);
      const all = await (links
        ? follow(graph, test, links, view)
        : readIds(graph, idSet(test, view)));
      const types = wantedTypes.get(test);
      const ids = types ? all.filter((id) => types.has(index.hierarchy.traitsOf(id).type)) : all;
      // A statement takes them as a list, or as a bit for each id of the graph.
      graph.budget.hold(ids.length * BYTES.comma + (index.hierarchy.size >> 3));
      reached.set(test, ids.toSorted());
    });
  }
  return view;
}

/** For a test that stands beside one of the type, those types. Postgres is then spared the others. */
function findWantedTypes(expression: Expression): Map<Expression, Set<unknown>> {
  const wanted = new Map<Expression, Set<unknown>>();
  for (const conjuncts of partsOf(expression).map(conjunctsOf)) {
    for (const it of conjuncts) {
      if (it.kind !== 'among' || !asksForText(it, 'type')) continue;
      const types = new Set(it.values);
      if (conjuncts.length > 1) for (const other of conjuncts) wanted.set(other, types);
    }
  }
  return wanted;
}

/** Postgres finds where a test starts, and a walk what it is true of. */
async function follow(
  graph: GraphReader,
  { test, relationship, hops = Infinity }: RelationshipTest,
  links: Adjacency,
  view: GraphView,
): Promise<Int32Array> {
  // Only what has such a link can be a start, and most resources have none.
  const nears = isIndexed(test) ? undefined : links.nears?.();
  const among = nears && !isDense(nears) ? selectIds(nears) : undefined;
  const { from, where } = compileEql(test, view, among);
  const starts = await readIds(graph, sql`SELECT id FROM ${from} AS resource WHERE ${where}`);
  const walker = new Walker(links, graph.deadline);
  return (await walker.walk([...starts], isTransitive(relationship) ? hops : 1)).ids;
}
