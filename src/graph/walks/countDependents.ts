import { sql, type Sql } from '../../db/sql';
import { BYTES } from '../Budget';
import { batched, type GraphReader } from '../GraphReader';
import { parseDepth } from './Adjacency';
import { loadAdjacency } from './loadAdjacency';
import { readIds } from './readPairs';
import { Walker } from './Walker';

/**
 * Counts the dependents of the resources whose ids a statement selects. Returns a JSON object by id,
 * without the zeros. A walk for each in SQL would read the same steps again and again.
 */
export function countDependents(graph: GraphReader, among: Sql): Promise<Sql> {
  return countOnce(graph, 'all', among);
}

const countOnce = batched(async (graph, _: 'all'[], among: Sql): Promise<Sql[]> => {
  const found = await readIds(graph, among);
  graph.budget.hold(found.length * BYTES.item);
  const [ids, depth] = [[...found], parseDepth(-1)];
  const route = { kind: 'dependency', direction: 'forward' } as const;
  const walker = new Walker(await loadAdjacency(graph, route, ids, depth), graph.deadline);
  const counts: Record<number, number> = {};
  for (const id of ids) {
    const { length } = (await walker.walk([id], depth)).ids;
    if (length > 0) counts[id] = length;
  }
  return [sql`${JSON.stringify(counts)}::jsonb`];
});
