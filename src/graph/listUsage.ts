import { z } from 'zod';
import { sql, type Sql } from '../db/sql';
import type { Ids } from '../model/IdSet';
import { idArray, isAmong } from '../model/idsInSql';
import { batched, type GraphReader } from './GraphReader';
import { Pager, type PageRequest } from './paging';
import { readByColumn } from './readByColumn';
import { type Connection, toConnection } from './resources/ResourceList';
import { inWindow } from './timeframe';

export interface UsageRequest extends PageRequest {
  /** Only the last so many. Left out, all that is kept. */
  days?: number | null;
}

export interface UsageTotal {
  id: number;
  count: number;
  /** In milliseconds, which are much quicker to parse than text, and smaller than dates. */
  firstUsedAt: number;
  lastUsedAt: number;
}

type UsageRow = Record<'key' | 'id' | 'count' | 'total' | 'first' | 'last', number> & {
  due: boolean;
};

type UsageList = Connection<UsageTotal>;

const pager = new Pager('usage', z.tuple([z.int32(), z.int32()]));
/** GraphQL's Int ends here. */
export const HIGHEST_COUNT = 2 ** 31 - 1;

/** Who used a resource, highest count first. */
export const listUsers = batched((graph, ids: number[], request: UsageRequest) => {
  const uses = sql`SELECT resource_id, user_id, at, count FROM usage WHERE resource_id = ANY(${idArray(ids)})`;
  return listTotals(graph, ids, uses, request);
});

/** What a user used, highest count first. */
export const listUses = batched((graph, ids: number[], request: UsageRequest) => {
  const uses = sql`SELECT user_id, resource_id, at, count FROM usage WHERE user_id = ANY(${idArray(ids)})`;
  return listTotals(graph, ids, uses, request);
});

/** Who used any of these resources, with the counts added up. */
export async function listUsersOfAny(
  graph: GraphReader,
  ids: Ids,
  request: UsageRequest,
): Promise<UsageList> {
  const uses = sql`SELECT 0, user_id, at, count FROM usage WHERE ${isAmong(sql`resource_id`, ids)}`;
  const [list] = await listTotals(graph, [0], uses, request);
  return list;
}

/**
 * `uses` selects a key, the id to total by, a time and a count. This is SQL since the Prisma client
 * cannot page each key's totals, and would load every user of a popular table to show ten.
 */
async function listTotals(
  graph: GraphReader,
  keys: number[],
  uses: Sql,
  request: UsageRequest,
): Promise<UsageList[]> {
  const [afterCount, afterId] = pager.start(request) ?? [HIGHEST_COUNT, 0];
  const isDue = sql`(-count, id) > (${-afterCount}::int, ${afterId}::int)`;
  // A key's first row is always returned, since it carries the total.
  const rows = sql`
    SELECT key, id, count, total, due,
           (1000 * date_part('epoch', first))::bigint AS first,
           (1000 * date_part('epoch', last))::bigint AS last
    FROM (
      SELECT *, ${isDue} AS due, count(*) OVER (PARTITION BY key)::int AS total,
             count(*) FILTER (WHERE ${isDue}) OVER by_count AS place,
             row_number() OVER by_count = 1 AS leads
      FROM (
        SELECT key, id, least(sum(count), ${HIGHEST_COUNT})::int AS count,
               min(at) AS first, max(at) AS last
        FROM (${uses}) AS usage (key, id, at, count)
        WHERE ${inWindow(graph, request.days)}
        GROUP BY key, id
      ) AS total
      WINDOW by_count AS (PARTITION BY key ORDER BY count DESC, id)
    ) AS ranked
    WHERE leads OR place BETWEEN 1 AND ${request.first + 1}
    ORDER BY key, count DESC, id LIMIT ${graph.budget.itemsLeft + 1}`;
  const all = await readByColumn<UsageRow>(
    graph,
    ['key', 'id', 'count', 'total', 'due', 'first', 'last'],
    rows,
  );
  graph.budget.load(all.key.length);

  const byKey = new Map(keys.map((key) => [key, { total: 0, due: [] as UsageTotal[] }]));
  all.key.forEach((key, i) => {
    const found = byKey.get(key)!;
    found.total = all.total[i];
    if (!all.due[i]) return;
    const [firstUsedAt, lastUsedAt] = [all.first[i], all.last[i]];
    found.due.push({ id: all.id[i], count: all.count[i], firstUsedAt, lastUsedAt });
  });
  return keys.map((key) => {
    const { total, due } = byKey.get(key)!;
    return toConnection(
      graph,
      total,
      pager.cut(due, request, ({ count, id }) => [count, id]),
    );
  });
}
