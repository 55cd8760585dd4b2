import { z } from 'zod';
import { quote, UserError } from '../model/errors';
import { limits } from '../model/limits';
import { groupBy } from '../util/lists';

export interface PageRequest {
  first: number;
  after?: string | null;
}

export interface PageInfo {
  hasNextPage: boolean;
  hasPreviousPage: boolean;
  startCursor: string | null;
  endCursor: string | null;
}

export interface Page<Item> {
  items: Item[];
  pageInfo: PageInfo;
  cursorOf(item: Item): string;
}

/** A part of an answer that is worked out only if the query asks for it. */
export type Lazy<Value> = () => Promise<Value>;

/** A list whose length is known before its items are made, so that they can be counted first. */
export interface LazyList<Item> {
  length: number;
  load(): Item[] | Promise<Item[]>;
}

export function lazyMap<From, To>(items: From[], make: (item: From) => To): LazyList<To> {
  return { length: items.length, load: () => items.map(make) };
}

/**
 * Pages one kind of list. A cursor holds the sort key of the last item, not a position, so it has
 * no ceiling and neither skips nor repeats when the list changes between pages.
 */
export class Pager<Key extends unknown[]> {
  constructor(
    private readonly list: string,
    private readonly key: z.ZodType<Key>,
  ) {}

  /** Checks a request, and returns the key to continue after. */
  start({ first, after }: PageRequest): Key | undefined {
    if (first < 0 || first > limits.pageSize) {
      throw new UserError(
        `"first" must be 0 to ${limits.pageSize}, but is ${first}. Use "after" for further pages.`,
        first < 0 ? 'BAD_USER_INPUT' : 'PAGE_TOO_LARGE',
      );
    }
    if (!after) return undefined;
    try {
      const cursor = JSON.parse(Buffer.from(after, 'base64url').toString());
      return z.tuple([z.literal(this.list), this.key]).parse(cursor)[1] as Key;
    } catch {
      const message = `${quote(after)} is not a cursor of this list. Pass its pageInfo.endCursor.`;
      throw new UserError(message, 'INVALID_CURSOR');
    }
  }

  /** `candidates` holds one item more than the page if there is a next page. */
  cut<Item>(
    candidates: Item[],
    { first, after }: PageRequest,
    keyOf: (item: Item) => Key,
  ): Page<Item> {
    const items = candidates.slice(0, first);
    const cursorOf = (item: Item): string =>
      Buffer.from(JSON.stringify([this.list, keyOf(item)])).toString('base64url');
    const pageInfo = new PageEnds(items, cursorOf, candidates.length > first, Boolean(after));
    return { items, pageInfo, cursorOf };
  }
}

/** Makes a cursor only if it is asked for. */
class PageEnds<Item> implements PageInfo {
  constructor(
    private readonly items: Item[],
    private readonly cursorOf: (item: Item) => string,
    readonly hasNextPage: boolean,
    readonly hasPreviousPage: boolean,
  ) {}

  get startCursor(): string | null {
    return this.items.length > 0 ? this.cursorOf(this.items[0]) : null;
  }

  get endCursor(): string | null {
    return this.items.length > 0 ? this.cursorOf(this.items.at(-1)!) : null;
  }
}

/** The first `count` items by rank and then by id. It sorts only the ranks that they lie in. */
export function firstByRank<Item extends { id: number }>(
  items: Item[],
  rankOf: (item: Item) => number,
  count: number,
): Item[] {
  const first: Item[] = [];
  for (const [, alike] of [...groupBy(items, rankOf)].sort(([a], [b]) => a - b)) {
    const ids = new Int32Array(alike.map(({ id }) => id)).sort();
    const highestId = ids[Math.min(count - first.length, ids.length) - 1];
    first.push(...alike.filter(({ id }) => id <= highestId).sort((a, b) => a.id - b.id));
    if (first.length === count) break;
  }
  return first;
}
