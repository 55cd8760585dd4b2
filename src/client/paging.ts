/** One page of a connection. Queries give its `nodes` or `edges` the alias `items`. */
export interface Page<Item> {
  items: Item[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** Returns the items of every page. `load` returns undefined if the connection's owner is gone. */
export async function everyPage<Item>(
  load: (after?: string | null) => Promise<Page<Item> | undefined>,
): Promise<Item[]> {
  const items: Item[] = [];
  let page: Page<Item> | undefined;
  do {
    page = await load(page?.pageInfo.endCursor);
    items.push(...(page?.items ?? []));
  } while (page?.pageInfo.hasNextPage);
  return items;
}
