import { sql } from '../../db/sql';
import type { GraphReader } from '../GraphReader';
import { edgeHeldAt, edgeHolds } from '../timeframe';
import type { Adjacency, Route } from './Adjacency';
import { edgeEnds } from './edgeEnds';
import { explore } from './explore';

/** Edges enough to walk `maxDepth` hops from the starts: the index if it is ready, else Postgres's. */
export async function loadAdjacency(
  graph: GraphReader,
  route: Route,
  starts: number[],
  maxDepth: number,
): Promise<Adjacency> {
  const revision = graph.asOf ? undefined : await graph.revision();
  const indexed = revision && (await graph.store.index?.adjacency(route, revision));
  if (indexed) return indexed;

  const { near, far } = edgeEnds(route.direction);
  const holds = revision ? edgeHeldAt(revision.number) : edgeHolds(graph);
  const edges = await explore(starts, maxDepth, async (ids) => {
    const [{ steps }] = await graph.query<{ steps: [number, number][] | null }>(sql`
      SELECT json_agg(ARRAY[${near}, ${far}]) AS steps FROM edge
      WHERE ${near} = ANY(${ids}) AND kind = ${route.kind} AND ${holds}`);
    return steps ?? [];
  });

  let size = 0;
  for (const steps of edges.values()) for (const [, next] of steps) size = Math.max(size, next + 1);
  return {
    size,
    forEachNeighbour(id, visit) {
      for (const [, next] of edges.get(id) ?? []) visit(next, id);
    },
  };
}
