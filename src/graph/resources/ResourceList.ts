import type { GraphReader } from '../GraphReader';
import { type Lazy, type LazyList, lazyMap, type PageInfo } from '../paging';
import { lazyResources, loadResource, type ResourceNode } from './ResourceNode';

export interface ResourceList {
  totalCount: Lazy<number>;
  nodes: Lazy<ResourceNode[]>;
  pageInfo: Lazy<PageInfo>;
  countsBy(request: CountRequest): Promise<Count[]>;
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
  edges: LazyList<Facts & { node: Lazy<ResourceNode> }>;
}

export function toConnection<Facts extends { id: number }>(
  graph: GraphReader,
  totalCount: number,
  { items, pageInfo }: { items: Facts[]; pageInfo: PageInfo },
): Connection<Facts> {
  return {
    totalCount,
    pageInfo,
    nodes: lazyResources(graph, items.length, () => items.map(({ id }) => id)),
    edges: lazyMap(items, (item) => ({ ...item, node: () => loadResource(graph, item.id) })),
  };
}
