import { FIELD_TYPES } from '../../db/fieldTypes';
import { sql } from '../../db/sql';
import { batched, rowsByKey } from '../batched';
import { resourcesIn } from '../timeframe';
import { NODE_COLUMNS, type ResourceNode, toNodes } from './ResourceNode';

export interface ColumnFacts {
  alias: string | null;
  ordinal: number | null;
  nativeDataType: string | null;
  normalizedDataType: string | null;
  kind: string | null;
  isDimension: boolean | null;
}

export type ColumnNode = ColumnFacts & Pick<ResourceNode, 'name'> & { resource: ResourceNode };

/** The field-like children, in ordinal order and then by name. */
export const loadColumns = batched(async (graph, ids: number[]): Promise<ColumnNode[][]> => {
  const rows = await graph.list<ResourceNode & ColumnFacts & { key: number }>(sql`
    SELECT ${NODE_COLUMNS}, parent_id AS key, alias, ordinal, kind, is_dimension AS "isDimension",
           native_data_type AS "nativeDataType", normalized_data_type AS "normalizedDataType"
    FROM ${resourcesIn(graph)} AS resource
    LEFT JOIN resource_column ON resource_id = id AND observed
    WHERE parent_id = ANY(${ids}) AND present AND type = ANY(${FIELD_TYPES})
    ORDER BY ordinal, resource.name COLLATE "C", uri`);
  const columns = toNodes(graph, rows).map((row) => ({ ...row, resource: row }));
  return rowsByKey(ids, columns);
});
