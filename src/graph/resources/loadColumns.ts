import { FIELD_TYPES } from '../../db/fragments';
import type { Column } from '../../db/generated/client';
import { sql } from '../../db/sql';
import { compareText } from '../../util/lists';
import { batched, type GraphReader, rowsByKey } from '../GraphReader';
import { resourcesIn } from '../timeframe';
import { listResourceTypes } from '../vocabulary';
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
  const rows = (await findFewColumns(graph, ids)) ?? (await findAnyColumns(graph, ids));
  const columns = toNodes(graph, rows).map((resource) => ({
    ...(resource.observed ? resource.column : null),
    key: resource.parentId!,
    name: resource.name,
    resource,
  }));
  return rowsByKey(ids, columns).map((own) => own.sort(byOrdinalAndName));
});

/**
 * The Prisma client takes about twice as long as plain SQL for each row, and does not pause. So it
 * serves only this many, and only of the present, which needs no tombstones.
 */
const FEW_COLUMNS = 1_000;

async function findFewColumns(graph: GraphReader, ids: number[]): Promise<ColumnRow[] | undefined> {
  if (graph.asOf || ids.length > FEW_COLUMNS / 20) return undefined;
  const types = (await listResourceTypes(graph)).filter((it) => it.fieldLike).map((it) => it.type);
  const rows = await graph.prisma(({ resource }) =>
    resource.findMany({
      where: { parentId: { in: ids }, retiredAt: null, type: { in: types } },
      select: { ...NODE_FIELDS, column: true },
      orderBy: { parentId: 'asc' },
      take: FEW_COLUMNS + 1,
    }),
  );
  if (rows.length > FEW_COLUMNS) return undefined;
  graph.budget.load(rows.length);
  return rows;
}

function findAnyColumns(graph: GraphReader, ids: number[]): Promise<ColumnRow[]> {
  return graph.list(sql`
    SELECT ${NODE_COLUMNS}, (
      SELECT json_build_object(
        'alias', alias, 'ordinal', ordinal, 'kind', kind, 'isDimension', is_dimension,
        'nativeDataType', native_data_type, 'normalizedDataType', normalized_data_type)
      FROM resource_column WHERE resource_id = id) AS column
    FROM ${resourcesIn(graph)} AS resource
    WHERE parent_id = ANY(${ids}) AND present AND type = ANY(${FIELD_TYPES})`);
}

/** A name that is too long to be loaded with its row sorts first. */
function byOrdinalAndName(a: ColumnNode, b: ColumnNode): number {
  const nameOf = ({ name }: ColumnNode): string => (typeof name === 'string' ? name : '');
  return (
    (a.ordinal ?? Infinity) - (b.ordinal ?? Infinity) ||
    compareText(nameOf(a), nameOf(b)) ||
    compareText(a.resource.uri, b.resource.uri)
  );
}
