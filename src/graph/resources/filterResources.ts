import { sql, type Sql } from '../../db/sql';
import { compileCondition } from '../../eql/compileEql';
import { type Ids, IdSet } from '../../model/IdSet';
import { isAmong } from '../../model/idsInSql';
import { toStorable } from '../../model/storableText';
import type { GraphReader } from '../GraphReader';
import { doubtTypes } from '../search/findDoubts';
import { readEql, viewFor } from '../search/readEql';
import { resourcesIn } from '../timeframe';
import { readIds } from '../walks/readPairs';

export interface ResourceFilter {
  types?: string[] | null;
  eql?: string | null;
}

/** Which of some resources pass a filter, or undefined if it lets everything pass. */
export async function filterResources(
  graph: GraphReader,
  filter: ResourceFilter,
  candidates: () => Promise<Ids>,
): Promise<IdSet | undefined> {
  if (!filter.types && !filter.eql) return undefined;
  // A mistake in the filter shows before the work of finding the candidates.
  await readEql(graph, filter.eql);
  const rows = sql`
    SELECT * FROM ${resourcesIn(graph)} AS resource WHERE ${isAmong(sql`id`, await candidates())}`;
  const kept = IdSet.of(
    await readIds(graph, sql`SELECT id ${await matching(graph, rows, filter)}`),
  );
  graph.budget.hold(kept.bytes);
  return kept;
}

/** Returns FROM and WHERE for those of some rows that pass a filter, named `resource`. */
export async function matching(
  graph: GraphReader,
  rows: Sql,
  filter: ResourceFilter,
): Promise<Sql> {
  const ofTypes = sql`FROM (${rows}) AS resource WHERE ${await hasType(graph, filter)}`;
  const expression = await readEql(graph, filter.eql);
  if (!expression) return ofTypes;
  const view = await viewFor(graph, expression, sql`SELECT id ${ofTypes}`);
  return sql`${ofTypes} AND ${compileCondition(expression, view)}`;
}

export async function hasType(graph: GraphReader, filter: ResourceFilter): Promise<Sql> {
  const types = await readTypes(graph, filter);
  return types ? sql`resource.type = ANY(${types})` : sql`true`;
}

/** The types that a filter asks for, if any. One that cannot match adds a warning to the answer. */
export async function readTypes(
  graph: GraphReader,
  { types }: ResourceFilter,
): Promise<string[] | undefined> {
  if (!types) return undefined;
  for (const doubt of await doubtTypes(graph, types)) graph.session.warn(doubt);
  return types.map(toStorable);
}
