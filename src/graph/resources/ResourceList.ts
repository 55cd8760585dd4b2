import type { Lazy, PageInfo } from '../paging';
import type { ResourceNode } from './ResourceNode';

export interface ResourceList {
  totalCount: number | Lazy<number>;
  nodes: Lazy<ResourceNode[]>;
  pageInfo: PageInfo | Lazy<PageInfo>;
}

export interface Count {
  value: string | null;
  count: number;
}
