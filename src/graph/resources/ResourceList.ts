import type { GraphReader } from '../GraphReader';
import { type Lazy, type LazyList, lazyMap, type Page, type PageInfo } from '../paging';
import type { Statistics, StatisticsRequest } from '../search/statistics';
import { getResource, type LazyResource, lazyResources, type ResourceNode } from './ResourceNode';

export interface ResourceList {
  totalCount: Lazy<number>;
  nodes: Lazy<ResourceNode[]>;
  edges: Lazy<LazyList<{ cursor: string; node: ResourceNode }>>;
  pageInfo: Lazy<PageInfo>;
  countsBy(request: CountRequest): Promise<Count[]>;
  statistics(request: StatisticsRequest): Promise<Statistics[]>;
}

/** The parts of a list that come from one page, which is loaded only if one of them is asked for. */
export function lazyPage<Node extends ResourceNode>(
  load: () => Promise<Page<Node>>,
): Pick<ResourceList, 'nodes' | 'edges' | 'pageInfo'> {
  return {
    pageInfo: async () => (await load()).pageInfo,
    nodes: async () => (await load()).items,
    async edges() {
      const { items, cursorOf } = await load();
      return lazyMap(items, (node) => ({ cursor: cursorOf(node), node }));
    },
  };
}

export interface CountRequest {
  property: string;
  /** Only the commonest so many. */
  first?: number | null;
}

export interface Count {
  value: string | null;
  count: number;
}

/** A page of resources, each with facts about how it was reached. */
export interface Connection<Facts> {
  totalCount: number;
  pageInfo: PageInfo;
  nodes: LazyList<ResourceNode>;
  edges: LazyList<Facts & { cursor: () => string; node: LazyResource }>;
}

export function toConnection<Facts extends { id: number }>(
  graph: GraphReader,
  totalCount: number,
  { items, pageInfo, cursorOf }: Page<Facts>,
): Connection<Facts> {
  return {
    totalCount,
    pageInfo,
    nodes: lazyResources(graph, items.length, () => items.map(({ id }) => id)),
    edges: lazyMap(items, (item) =>
      // Several times faster than a spread that more properties follow.
      Object.assign({}, item, {
        cursor: () => cursorOf(item),
        node: () => getResource(graph, item.id),
      }),
    ),
  };
}
