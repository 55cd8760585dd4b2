import { FIELD_TYPES } from '../../db/fieldTypes';
import type { Column } from '../../db/generated/client';
import { sql } from '../../db/sql';
import { compareText } from '../../model/compareText';
import { batched, rowsByKey } from '../batched';
import type { GraphReader } from '../GraphReader';
import { listResourceTypes } from '../listResourceTypes';
import { resourcesIn } from '../timeframe';
import {
  NODE_COLUMNS,
  NODE_FIELDS,
  type NodeRow,
  type ResourceNode,
  toNodes,
} from './ResourceNode';

export type ColumnNode = Partial<Column> & Pick<ResourceNode, 'name'> & { resource: ResourceNode };

/** A placeholder has no facts of a column. */
type ColumnRow = NodeRow & { column: Partial<Column> | null };

/** The field-like children, in ordinal order and then by name. */
export const loadColumns = batched(async (graph, ids: number[]): Promise<ColumnNode[][]> => {
  const rows = await (graph.asOf ? findInPast : findInPresent)(graph, ids);
  const columns = toNodes(graph, rows).map((resource) => ({
    ...(resource.observed ? resource.column : null),
    key: resource.parentId!,
    name: resource.name,
    resource,
  }));
  return rowsByKey(ids, columns).map((own) => own.sort(byOrdinalAndName));
});

async function findInPresent(graph: GraphReader, ids: number[]): Promise<ColumnRow[]> {
  const types = (await listResourceTypes(graph)).filter((it) => it.fieldLike).map((it) => it.type);
  return graph.findMany(ids, (prisma, part, take) =>
    prisma.resource.findMany({
      where: { parentId: { in: part }, retiredAt: null, type: { in: types } },
      select: { ...NODE_FIELDS, column: true },
      orderBy: { parentId: 'asc' },
      take,
    }),
  );
}

function findInPast(graph: GraphReader, ids: number[]): Promise<ColumnRow[]> {
  return graph.list(sql`
    SELECT ${NODE_COLUMNS}, (
      SELECT json_build_object(
        'alias', alias, 'ordinal', ordinal, 'kind', kind, 'isDimension', is_dimension,
        'nativeDataType', native_data_type, 'normalizedDataType', normalized_data_type)
      FROM resource_column WHERE resource_id = id) AS column
    FROM ${resourcesIn(graph)} AS resource
    WHERE parent_id = ANY(${ids}) AND present AND type = ANY(${FIELD_TYPES})`);
}

function byOrdinalAndName(a: ColumnNode, b: ColumnNode): number {
  return (
    (a.ordinal ?? Infinity) - (b.ordinal ?? Infinity) ||
    compareText(String(a.name), String(b.name)) ||
    compareText(a.resource.uri, b.resource.uri)
  );
}
