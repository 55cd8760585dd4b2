/** One page of a connection. The queries here alias its `nodes` or `edges` to `items`. */
export interface Page<Item> {
  items: Item[];
  totalCount: number;
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export const PAGE = 'totalCount pageInfo { hasNextPage endCursor }';

/** A query that takes `$first` and `$after`, and has its connection under the alias `page`. */
export interface PagedQuery {
  query: string;
  variables: object;
}

/** The page, whether the connection is a root field or lies under one. */
export function pageIn<Item>(data: object): Page<Item> {
  if ('page' in data) return data.page as Page<Item>;
  const [parent] = Object.values(data);
  if (!parent) throw new Error('It is no longer there. Reload the page.');
  return pageIn(parent);
}
