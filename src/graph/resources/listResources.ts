import { raw, sql, type Sql } from '../../db/sql';
import { compileEql } from '../../eql/compileEql';
import { asksAbout } from '../../eql/tree';
import type { ResourceOrder } from '../../model/parse';
import type { GraphReader } from '../GraphReader';
import type { PageInfo, PageRequest } from '../paging';
import { compileSearch, type Search } from '../search/compileSearch';
import { countedValue, countValues, wholeCounts } from '../search/countValues';
import { Matches, type Question } from '../search/Matches';
import { BY_URI, Ordering, sortKeys } from '../search/Ordering';
import { readEql, readProperty, viewOf } from '../search/readEql';
import { hasType, type ResourceFilter } from './filterResources';
import type { Count, ResourceList } from './ResourceList';
import { NODE_COLUMNS, type ResourceNode, toNodes } from './ResourceNode';

export interface ListRequest extends ResourceFilter, PageRequest {
  search?: string | null;
  orderBy?: ResourceOrder[] | null;
  /** How many to skip, for callers that page by number. */
  offset?: number;
}

type ListedResource = ResourceNode & { position: string[] };

/** The resources that pass a filter: in the order asked for, then best match first, then by URI. */
export async function listResources(
  graph: GraphReader,
  request: ListRequest,
): Promise<ResourceList> {
  const { search: text } = request;
  const search = text?.trim()
    ? await graph.session.inTurn(() => compileSearch(graph, text))
    : undefined;
  const matches = await findMatches(graph, request, search);
  const orderBy = request.orderBy ?? [];
  const keys = [...(await sortKeys(graph, orderBy)), ...(search ? [search.rank] : []), BY_URI];
  const ordering = new Ordering(keys, [orderBy, Boolean(search)]);
  const pageRows = pageQuestion(ordering, request);
  const loadPage = async (): Promise<{ items: ListedResource[]; pageInfo: PageInfo }> => {
    const rows = await matches.ask<ListedResource[]>(pageRows);
    graph.budget.load(rows.length);
    return ordering.pager.cut(toNodes(graph, rows), request.first, ({ position }) => position);
  };
  let loading: ReturnType<typeof loadPage> | undefined;
  const page = (): ReturnType<typeof loadPage> => (loading ??= loadPage());
  let countings = 0;

  return {
    totalCount: () => matches.ask(TOTAL),
    pageInfo: async () => (await page()).pageInfo,
    nodes: async () => (await page()).items,
    async countsBy(counting) {
      const location = await readProperty(graph, counting.property);
      const column = raw(`counted_${countings++}`);
      const counts = countValues(sql`SELECT key, ${column} FROM match`, location, counting);
      const columns = sql`${countedValue(location)} AS ${column}`;
      return wholeCounts(await matches.ask<Count[]>({ columns, answer: asJson(counts) }), counting);
    },
  };
}

const TOTAL: Question = { answer: sql`SELECT count(*)::int FROM match` };

async function findMatches(
  graph: GraphReader,
  filter: ResourceFilter,
  search?: Search,
): Promise<Matches> {
  const written = await readEql(graph, filter.eql);
  const expression = written ?? { kind: 'constant', value: true };
  const { from, where } = compileEql(expression, viewOf(graph));
  const listed = asksAbout(expression, 'observed') ? sql`present` : sql`observed`;
  const source = sql`
    FROM ${from} AS resource
    WHERE ${listed} AND ${hasType(filter)} AND ${search?.matches ?? sql`true`} AND ${where}`;
  return new Matches(graph, source, Boolean(written ?? search));
}

function pageQuestion(ordering: Ordering, request: ListRequest): Question {
  const { columns, orderBy, position, pager } = ordering;
  return {
    columns: sql`resource.id, ${columns}`,
    answer: asJson(sql`
      SELECT ${NODE_COLUMNS}, ${position} AS position FROM (
        SELECT * FROM match WHERE ${ordering.after(pager.start(request))}
        ORDER BY ${orderBy} LIMIT ${request.first + 1} OFFSET ${request.offset ?? 0}
      ) AS page, LATERAL (SELECT * FROM resource WHERE id = page.id OFFSET 0) AS resource
      ORDER BY ${orderBy}`),
  };
}

function asJson(rows: Sql): Sql {
  return sql`SELECT coalesce(json_agg(it), '[]') FROM (${rows}) AS it`;
}
