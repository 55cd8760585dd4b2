import { sql } from '../../db/sql';
import type { Properties } from '../../model/records';
import { batched, rowsByKey } from '../batched';
import { resourcesIn } from '../timeframe';

export interface ResourceDetails {
  properties: Properties;
  firstObserved: Date | null;
  retiredAt: Date | null;
}

type Row = ResourceDetails & { key: number; parentName: string | null };

export const loadDetails = batched(async (graph, ids: number[]): Promise<ResourceDetails[]> => {
  const rows = await graph.query<Row>(sql`
    SELECT id AS key, properties, first_observed AS "firstObserved", retired_at AS "retiredAt",
           (SELECT name FROM ${resourcesIn(graph)} AS parent
            WHERE parent.id = resource.parent_id AND parent.observed) AS "parentName"
    FROM ${resourcesIn(graph)} AS resource WHERE id = ANY(${ids})`);
  // Derived here, so that renaming a parent rewrites none of its children.
  for (const row of rows) if (row.parentName) row.properties.parent_container_name = row.parentName;
  return rowsByKey(ids, rows).map(([row]) => row);
});
