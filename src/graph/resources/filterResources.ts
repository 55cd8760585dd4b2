import { sql, type Sql } from '../../db/sql';
import { toStorable } from '../../model/storableText';
import type { GraphReader } from '../GraphReader';
import { resourcesIn } from '../timeframe';

export interface ResourceFilter {
  types?: string[] | null;
}

/** The filter as a condition on `resource`. */
export function filterCondition({ types }: ResourceFilter): Sql {
  return types ? sql`resource.type = ANY(${types.map(toStorable)})` : sql`true`;
}

/** Which of some resources pass a filter, or undefined if it lets everything pass. */
export async function filterResources(
  graph: GraphReader,
  filter: ResourceFilter,
  candidates: () => number[],
): Promise<Set<number> | undefined> {
  if (!filter.types) return undefined;
  const [{ ids }] = await graph.query<{ ids: number[] | null }>(sql`
    SELECT json_agg(id) AS ids FROM ${resourcesIn(graph)} AS resource
    WHERE id = ANY(${candidates()}) AND ${filterCondition(filter)}`);
  return new Set(ids);
}
