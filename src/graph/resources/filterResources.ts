import { sql, type Sql } from '../../db/sql';
import { compileCondition } from '../../eql/compileEql';
import { toStorable } from '../../model/storableText';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { readEql, viewOf } from '../search/readEql';
import { resourcesIn } from '../timeframe';

export interface ResourceFilter {
  types?: string[] | null;
  eql?: string | null;
}

/** Which of some resources pass a filter, or undefined if it lets everything pass. */
export async function filterResources(
  graph: GraphReader,
  filter: ResourceFilter,
  candidates: () => Promise<number[]>,
): Promise<Set<number> | undefined> {
  if (!filter.types && !filter.eql) return undefined;
  const condition = await filterCondition(graph, filter);
  const [{ ids }] = await graph.query<{ ids: number[] | null }>(sql`
    SELECT json_agg(id) AS ids FROM ${resourcesIn(graph)} AS resource
    WHERE id = ANY(${await candidates()}) AND ${condition}`);
  graph.budget.hold((ids?.length ?? 0) * BYTES.value);
  return new Set(ids);
}

/** The filter as a condition on `resource`. */
export async function filterCondition(graph: GraphReader, filter: ResourceFilter): Promise<Sql> {
  const expression = await readEql(graph, filter.eql);
  const matches = expression ? compileCondition(expression, viewOf(graph)) : sql`true`;
  return sql`${hasType(filter)} AND ${matches}`;
}

export function hasType({ types }: ResourceFilter): Sql {
  return types ? sql`resource.type = ANY(${types.map(toStorable)})` : sql`true`;
}
