import { sql } from '../../db/sql';
import { linksAlong } from '../../eql/relationships';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { indexedLinks } from '../memory/indexedLinks';
import { viewOf } from '../timeframe';
import type { Adjacency, Route } from './Adjacency';
import { readPairs } from './readPairs';

/** Keeps each reply, and the time that it takes to unpack, small. */
const IDS_PER_READ = 20_000;

/** Edges enough to walk `maxDepth` hops from the starts: the index if it is ready, else Postgres's. */
export async function loadAdjacency(
  graph: GraphReader,
  { kind, direction }: Route,
  starts: number[],
  maxDepth: number,
): Promise<Adjacency> {
  const relationship = { link: kind, forward: direction === 'forward' };
  const indexed = await indexedLinks(graph, relationship);
  if (indexed) return indexed;

  const links = linksAlong(relationship, viewOf(graph));
  let size = 0;
  const neighbours = await explore<number>(graph, starts, maxDepth, async (ids, add) => {
    const [nears, fars] = await readPairs(
      graph,
      sql`SELECT DISTINCT near, far FROM ${links} WHERE near = ANY(${ids})`,
    );
    graph.budget.hold(nears.length * BYTES.comma);
    for (let i = 0; i < nears.length; i++) {
      add(nears[i], fars[i], fars[i]);
      size = Math.max(size, fars[i] + 1);
    }
  });
  return {
    size,
    forEachNeighbour(id, visit) {
      for (const next of neighbours.get(id) ?? []) visit(next, id);
    },
  };
}

/**
 * Fetches every edge within `maxDepth` hops of the starts, by its near end. It goes a level at a
 * time, however many starts there are.
 */
export async function explore<Edge>(
  { budget }: GraphReader,
  starts: number[],
  maxDepth: number,
  fetch: (ids: number[], add: (near: number, far: number, edge: Edge) => void) => Promise<void>,
): Promise<Map<number, Edge[]>> {
  const edges = new Map<number, Edge[]>();
  let frontier = [...new Set(starts)];
  for (let depth = 0; depth < maxDepth && frontier.length > 0; depth++) {
    budget.hold(frontier.length * 2 * BYTES.item);
    for (const id of frontier) edges.set(id, []);
    const next = new Set<number>();
    for (let start = 0; start < frontier.length; start += IDS_PER_READ) {
      await fetch(frontier.slice(start, start + IDS_PER_READ), (near, far, edge) => {
        edges.get(near)!.push(edge);
        if (!edges.has(far)) next.add(far);
      });
    }
    frontier = [...next];
  }
  return edges;
}
