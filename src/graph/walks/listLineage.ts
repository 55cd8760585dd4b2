import { z } from 'zod';
import type { IdSet } from '../../model/IdSet';
import { BYTES } from '../Budget';
import { batched, type GraphReader } from '../GraphReader';
import { type Lazy, type LazyList, lazyMap, Pager, type PageRequest } from '../paging';
import { filterResources, type ResourceFilter } from '../resources/filterResources';
import type { Connection } from '../resources/ResourceList';
import {
  getResource,
  type LazyResource,
  lazyResources,
  loadResource,
  type ResourceNode,
} from '../resources/ResourceNode';
import { parseDepth, type Route } from './Adjacency';
import { type HopDetails, hopDetails } from './hopDetails';
import { loadAdjacency } from './loadAdjacency';
import { type Hop, type Reach, Walker } from './Walker';

export type LineageRequest = Route & ResourceFilter & PageRequest & { depth: number };

export type LineageList = Connection<LineageEdge>;

export interface LineageEdge extends HopDetails {
  depth: number;
  node: LazyResource;
  path: LazyList<ResourceNode>;
  firstHop: Lazy<ResourceNode | null>;
  lastHop: Lazy<ResourceNode | null>;
}

type SortKey = [depth: number, id: number];

const pager = new Pager('lineage', z.tuple([z.int32(), z.int32()]));

/** What a resource reaches along a route, by depth and then by id. */
export const listLineage = batched(
  async (graph, roots: number[], request: LineageRequest): Promise<LineageList[]> => {
    const { session, deadline, budget } = graph;
    const after = pager.start(request) ?? [0, 0];
    const maxDepth = parseDepth(request.depth);
    const adjacency = await loadAdjacency(graph, request, roots, maxDepth);

    return session.inTurn(async () => {
      const walker = new Walker(adjacency, deadline);
      const kept = await filterResources(graph, request, async () => [
        ...(await walker.walk(roots, maxDepth)).ids,
      ]);
      const lists: LineageList[] = [];
      for (const root of roots) {
        if (deadline.needsPause) await deadline.pause();
        const reach = await walker.walk([root], maxDepth);
        const candidates = findPage(reach, after, request.first + 1, kept);
        const { items, pageInfo, cursorOf } = pager.cut(candidates, request, (it) => [
          it.depth,
          it.id,
        ]);
        budget.load(items.length);
        budget.hold(((await walker.trace(reach, items)) - items.length) * BYTES.item);
        lists.push({
          totalCount: kept ? reach.ids.reduce((n, id) => n + +kept.has(id), 0) : reach.ids.length,
          pageInfo,
          nodes: lazyResources(graph, items.length, () => items.map(({ id }) => id)),
          edges: lazyMap(items, (hop) => ({
            ...toEdge(graph, request, hop),
            cursor: () => cursorOf(hop),
          })),
        });
      }
      return lists;
    });
  },
);

/** Sorts only the levels that the page lies in. */
function findPage(reach: Reach, after: SortKey, size: number, kept?: IdSet): Hop[] {
  const page: Hop[] = [];
  for (let depth = Math.max(after[0], 1); depth <= reach.levels.length; depth++) {
    for (const id of reach.levels[depth - 1].sort()) {
      if ((depth === after[0] && id <= after[1]) || kept?.has(id) === false) continue;
      if (page.push({ id, depth, previous: undefined, first: undefined }) === size) return page;
    }
  }
  return page;
}

export function toEdge(graph: GraphReader, { kind, direction }: Route, hop: Hop): LineageEdge {
  const { id, depth } = hop;
  const previous = hop.previous!.id;
  const [fromId, toId] = direction === 'forward' ? [previous, id] : [id, previous];
  return {
    depth,
    node: () => getResource(graph, id),
    path: lazyPath(graph, hop),
    firstHop: async () => (depth > 1 ? loadResource(graph, hop.first!.id) : null),
    lastHop: async () => (depth > 1 ? loadResource(graph, previous) : null),
    ...hopDetails(graph, kind, fromId, toId),
  };
}

/** From the start to this hop, both included. */
export function lazyPath(graph: GraphReader, end: Hop): LazyList<ResourceNode> {
  return lazyResources(graph, end.depth + 1, () => {
    const ids: number[] = [];
    for (let hop: Hop | undefined = end; hop; hop = hop.previous) ids.push(hop.id);
    return ids.reverse();
  });
}
