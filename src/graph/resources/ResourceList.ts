import type { Lazy, PageInfo } from '../paging';
import type { ResourceNode } from './ResourceNode';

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
