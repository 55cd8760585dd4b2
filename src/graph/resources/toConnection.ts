import type { GraphReader } from '../GraphReader';
import type { Lazy, PageInfo } from '../paging';
import { loadResource, loadResources, type ResourceNode } from './ResourceNode';

/** A page of resources, each with facts about how it was reached. */
export interface Connection<Facts> {
  totalCount: number;
  pageInfo: PageInfo;
  nodes: Lazy<ResourceNode[]>;
  edges: () => (Facts & { node: Lazy<ResourceNode> })[];
}

export function toConnection<Facts extends { id: number }>(
  graph: GraphReader,
  totalCount: number,
  { items, pageInfo }: { items: Facts[]; pageInfo: PageInfo },
): Connection<Facts> {
  const ids = items.map(({ id }) => id);
  return {
    totalCount,
    pageInfo,
    nodes: () => loadResources(graph, ids),
    edges: () => items.map((item) => ({ ...item, node: () => loadResource(graph, item.id) })),
  };
}
