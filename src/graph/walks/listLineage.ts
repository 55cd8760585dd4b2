import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { batched } from '../batched';
import type { GraphReader } from '../GraphReader';
import { type Lazy, type PageInfo, Pager, type PageRequest } from '../paging';
import { filterResources, type ResourceFilter } from '../resources/filterResources';
import { loadResource, loadResources, type ResourceNode } from '../resources/ResourceNode';
import type { Route } from './Adjacency';
import { type HopDetails, hopDetails } from './hopDetails';
import { loadAdjacency } from './loadAdjacency';
import { parseDepth } from './parseDepth';
import { type Reach, walk } from './walk';

export type LineageRequest = Route & ResourceFilter & PageRequest & { depth: number };

export interface LineageList {
  totalCount: number;
  pageInfo: PageInfo;
  nodes: Lazy<ResourceNode[]>;
  edges: () => LineageEdge[];
}

export interface LineageEdge extends HopDetails {
  depth: number;
  node: Lazy<ResourceNode>;
  path: Lazy<ResourceNode[]>;
  firstHop: Lazy<ResourceNode | null>;
  lastHop: Lazy<ResourceNode | null>;
}

type Found = [depth: number, id: number];

const pager = new Pager('lineage', z.tuple([z.int32(), z.int32()]));
const MILLISECONDS_BETWEEN_PAUSES = 5;

/** What a resource reaches along a route, by depth and then by id. */
export const listLineage = batched(
  async (graph, roots: number[], request: LineageRequest): Promise<LineageList[]> => {
    const after = pager.start(request) ?? [0, 0];
    const maxDepth = parseDepth(request.depth);
    const adjacency = await loadAdjacency(graph, request, roots, maxDepth);
    const kept = await filterResources(graph, request, () => [
      ...walk(adjacency, roots, maxDepth).ids,
    ]);

    const lists: LineageList[] = [];
    let pausedAt = performance.now();
    for (const root of roots) {
      lists.push(toList(graph, request, walk(adjacency, [root], maxDepth), after, kept));
      if (performance.now() - pausedAt < MILLISECONDS_BETWEEN_PAUSES) continue;
      await setImmediate();
      graph.deadline.check();
      pausedAt = performance.now();
    }
    return lists;
  },
);

function toList(
  graph: GraphReader,
  request: LineageRequest,
  reach: Reach,
  after: Found,
  kept?: Set<number>,
): LineageList {
  const candidates = findPage(reach, after, request.first + 1, kept);
  const { items, pageInfo } = pager.cut(candidates, request.first, (found) => found);
  const predecessors = copyPaths(reach, items);
  const ids = items.map(([, id]) => id);
  return {
    totalCount: kept ? reach.ids.reduce((sum, id) => sum + +kept.has(id), 0) : reach.ids.length,
    pageInfo,
    nodes: () => loadResources(graph, ids),
    edges: () => items.map((found) => toEdge(graph, request, found, predecessors)),
  };
}

/** Sorts only the levels that the page lies in. */
function findPage(reach: Reach, after: Found, size: number, kept?: Set<number>): Found[] {
  const page: Found[] = [];
  for (let depth = Math.max(after[0], 1); depth <= reach.levels.length; depth++) {
    for (const id of reach.levels[depth - 1].sort()) {
      if ((depth === after[0] && id <= after[1]) || kept?.has(id) === false) continue;
      if (page.push([depth, id]) === size) return page;
    }
  }
  return page;
}

/** The predecessors on the page's paths, which must outlive the walk. */
function copyPaths(reach: Reach, page: Found[]): Map<number, number> {
  const copied = new Map<number, number>();
  for (let [depth, id] of page) {
    for (; depth > 0 && !copied.has(id); depth--) {
      const predecessor = reach.predecessorOf(id, depth);
      copied.set(id, predecessor);
      id = predecessor;
    }
  }
  return copied;
}

function toEdge(
  graph: GraphReader,
  { kind, direction }: Route,
  [depth, id]: Found,
  predecessors: Map<number, number>,
): LineageEdge {
  const previous = predecessors.get(id)!;
  const [fromId, toId] = direction === 'forward' ? [previous, id] : [id, previous];
  const pathIds = (): number[] => {
    const ids = [id];
    while (ids.length <= depth) ids.push(predecessors.get(ids.at(-1)!)!);
    return ids.reverse();
  };
  return {
    depth,
    node: () => loadResource(graph, id),
    path: () => loadResources(graph, pathIds()),
    firstHop: async () => (depth > 1 ? loadResource(graph, pathIds()[1]) : null),
    lastHop: async () => (depth > 1 ? loadResource(graph, previous) : null),
    ...hopDetails(graph, kind, fromId, toId),
  };
}
