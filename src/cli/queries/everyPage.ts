export interface Page<Item> {
  items: Item[];
  pageInfo: { hasNextPage: boolean; endCursor: string };
}

export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

/** All of a connection whose query calls its `nodes` or `edges` `items`. */
export async function everyPage<Item>(
  load: (after?: string) => Promise<Page<Item> | undefined>,
): Promise<Item[]> {
  const items: Item[] = [];
  let page: Page<Item> | undefined;
  do {
    page = await load(page?.pageInfo.endCursor);
    items.push(...(page?.items ?? []));
  } while (page?.pageInfo.hasNextPage);
  return items;
}
