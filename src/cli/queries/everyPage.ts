export interface Page<Item> {
  items: Item[];
  pageInfo: { hasNextPage: boolean; endCursor: string };
}

export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

/** All of a connection whose query calls its `nodes` or `edges` `items`. */
export async function everyPage<Item>(
  load: (after?: string) => Promise<Page<Item>>,
): Promise<Item[]> {
  const pages = [await load()];
  while (pages.at(-1)!.pageInfo.hasNextPage) {
    pages.push(await load(pages.at(-1)!.pageInfo.endCursor));
  }
  return pages.flatMap(({ items }) => items);
}
