import { join, raw, sql, type Sql } from '../../db/sql';
import { compileEql } from '../../eql/compileEql';
import { asksAbout, conjunctsOf, type Expression, mentions } from '../../eql/tree';
import { UserError } from '../../model/errors';
import type { GraphView } from '../../model/GraphView';
import { lookUp } from '../../model/idsInSql';
import type { ResourceOrder } from '../../model/parse';
import { once } from '../../util/once';
import type { GraphReader } from '../GraphReader';
import type { Page, PageRequest } from '../paging';
import { compileSearch, type Search } from '../search/compileSearch';
import { countedValue, countsUnder, countValues, wholeCounts } from '../search/countValues';
import { Matches, type Question } from '../search/Matches';
import { filterHits, HIT_RANK, hitsOf, shownResources } from '../search/mergeHits';
import { BY_URI, Ordering, sortKeys } from '../search/Ordering';
import { DEPENDENT_COUNT, readEql, readProperty, viewFor } from '../search/readEql';
import type { Shortlist } from '../search/Shortlist';
import { shortlistByUse } from '../search/shortlistByUse';
import { measure, type Statistics, summarize, wholeStatistics } from '../search/statistics';
import { resourcesIn, viewOf } from '../timeframe';
import { hasType, readTypes, type ResourceFilter } from './filterResources';
import { type Count, lazyPage, type ResourceList } from './ResourceList';
import { NODE_COLUMNS, type ResourceNode, toNodes } from './ResourceNode';

export interface ListRequest extends ResourceFilter, PageRequest {
  search?: string | null;
  orderBy?: ResourceOrder[] | null;
  /** How many to skip, for callers that page by number. */
  offset?: number;
  /** Only these. */
  ids?: number[];
  /** List a dbt node and its table once, as the table. Likewise for their columns. */
  merged?: boolean;
  /** Only the results that `countsBy` counts under each of these values. */
  having?: PropertyValue[] | null;
}

interface PropertyValue {
  property: string;
  value?: string | null;
}

type ListedResource = ResourceNode & { position: string[] };

/** The resources that pass a filter: in the order asked for, then best match first, then by URI. */
export async function listResources(
  graph: GraphReader,
  request: ListRequest,
): Promise<ResourceList> {
  const { search: text, merged = false } = request;
  const search = text?.trim()
    ? await graph.session.inTurn(() => compileSearch(graph, text))
    : undefined;
  const select = async (candidates?: Sql): Promise<Sql> => {
    const found = await (merged ? selectHits : selectMatches)(graph, request, search, candidates);
    return narrow(graph, found, request.having ?? []);
  };
  const source = await select(search?.hits?.candidates);
  const isFiltered = Boolean(request.eql?.trim() || merged || request.having?.length);
  const matches = new Matches(graph, source, isFiltered || Boolean(search));
  const among = sql`SELECT id ${source}`;
  const orderBy = request.orderBy ?? [];
  const keys = [
    ...(await sortKeys(graph, orderBy, among)),
    ...(search ? [merged ? { ...search.rank, value: HIT_RANK } : search.rank] : []),
    BY_URI,
  ];
  const ordering = new Ordering(keys, [orderBy, Boolean(search)]);
  const pageRows = pageQuestion(ordering, request);
  const shortlists = async (): Promise<AsyncIterable<Shortlist> | []> => {
    if (orderBy.length === 0) return search?.hits?.shortlists(merged) ?? [];
    const isBroad = !search && !isFiltered && !request.ids;
    return isBroad ? shortlistByUse(graph, orderBy[0], await hasType(graph, request)) : [];
  };
  const readPage = async (): Promise<ListedResource[]> => {
    for await (const { candidates, covers } of await shortlists()) {
      const few = new Matches(graph, await select(candidates), true);
      const rows = await few.ask<ListedResource[]>(pageRows);
      if (rows.length > request.first && covers(rows.at(-1)!.position)) return rows;
    }
    return matches.ask(pageRows);
  };
  const page = once(async (): Promise<Page<ListedResource>> => {
    const rows = await readPage();
    graph.budget.load(rows.length);
    return ordering.pager.cut(toNodes(graph, rows), request, ({ position }) => position);
  });
  let countings = 0;

  return {
    totalCount: once(async () =>
      search?.hits && !isFiltered && !request.ids
        ? search.hits.count(await readTypes(graph, request))
        : matches.ask<number>(TOTAL),
    ),
    ...lazyPage(page),
    async countsBy(counting) {
      const location = await readProperty(graph, counting.property, among);
      const column = raw(`counted_${countings++}`);
      const counts = countValues(sql`SELECT key, ${column} FROM match`, location, counting);
      const columns = sql`${countedValue(location)} AS ${column}`;
      return wholeCounts(await matches.ask<Count[]>({ columns, answer: asJson(counts) }), counting);
    },
    async statistics(asked) {
      const column = raw(`counted_${countings++}`);
      const columns = sql`${await measure(graph, asked, among)} AS ${column}`;
      const answer = asJson(summarize(sql`SELECT key, ${column} FROM match`));
      return wholeStatistics(graph, await matches.ask<Statistics[]>({ columns, answer }), asked);
    },
  };
}

const TOTAL: Question = { answer: sql`SELECT count(*)::int FROM match` };

const TRUE: Expression = { kind: 'constant', value: true };

/** Returns FROM and WHERE, for rows named `resource`. `candidates` selects the only ids to test. */
async function selectMatches(
  graph: GraphReader,
  request: ListRequest,
  search?: Search,
  candidates?: Sql,
): Promise<Sql> {
  const expression = (await readEql(graph, request.eql)) ?? TRUE;
  const listed = sql`
    ${isListed(expression)}
    AND ${await hasType(graph, request)} AND ${search?.matches ?? sql`true`}
    AND ${hasId(request)}`;
  const select = (query: Expression, view: GraphView): Sql => {
    const { from, where } = compileEql(query, view, candidates);
    return sql`FROM ${from} AS resource WHERE ${listed} AND ${where}`;
  };
  // Dependents are counted only for what the rest of the query lets through.
  const rest = conjunctsOf(expression).filter((it) => !mentions(it, DEPENDENT_COUNT));
  const among = sql`SELECT id ${select({ kind: 'and', operands: [TRUE, ...rest] }, viewOf(graph))}`;
  return select(expression, await viewFor(graph, expression, among));
}

/** The same for merged results. The search may find one part of a hit, and the filter pass another. */
async function selectHits(
  graph: GraphReader,
  request: ListRequest,
  search?: Search,
  candidates?: Sql,
): Promise<Sql> {
  if (!search) return shownResources(graph, hitsOf(graph, await selectMatches(graph, request)));
  const expression = (await readEql(graph, request.eql)) ?? TRUE;
  const found = sql`
    FROM ${candidates ? lookUp(candidates, viewOf(graph)) : resourcesIn(graph)} AS resource
    WHERE ${isListed(expression)} AND ${search.matches} AND ${hasId(request)}`;
  const hits = hitsOf(graph, found, search.rank.value);
  return shownResources(graph, await filterHits(graph, hits, request));
}

/** Placeholders are listed only for a query that asks about them. */
function isListed(expression: Expression): Sql {
  return asksAbout(expression, 'observed') ? sql`present` : sql`observed`;
}

function hasId({ ids }: ListRequest): Sql {
  return ids ? sql`resource.id = ANY(${ids})` : sql`true`;
}

const MOST_VALUES = 10;

async function narrow(graph: GraphReader, source: Sql, values: PropertyValue[]): Promise<Sql> {
  if (values.length > MOST_VALUES) {
    throw new UserError(`"having" takes at most ${MOST_VALUES} values, not ${values.length}.`);
  }
  const conditions = values.map(async ({ property, value }) =>
    countsUnder(await readProperty(graph, property, sql`SELECT id ${source}`), value ?? null),
  );
  return join([source, ...(await Promise.all(conditions))], ' AND ');
}

function pageQuestion(ordering: Ordering, request: ListRequest): Question {
  const { columns, keyed, orderBy, position, pager } = ordering;
  return {
    columns: sql`resource.id, ${columns}`,
    answer: asJson(sql`
      SELECT ${NODE_COLUMNS}, ${position} AS position FROM (
        SELECT * FROM (${keyed}) AS keyed WHERE ${ordering.after(pager.start(request))}
        ORDER BY ${orderBy} LIMIT ${request.first + 1} OFFSET ${request.offset ?? 0}
      ) AS page, LATERAL (SELECT * FROM resource WHERE id = page.id OFFSET 0) AS resource
      ORDER BY ${orderBy}`),
  };
}

function asJson(rows: Sql): Sql {
  return sql`SELECT coalesce(json_agg(it), '[]') FROM (${rows}) AS it`;
}
