import { FIELD_TYPES } from '../../db/fragments';
import type { Column } from '../../db/generated/client';
import { sql } from '../../db/sql';
import { compareText, groupBy } from '../../util/lists';
import { batched, type GraphReader, rowsByKey } from '../GraphReader';
import type { LazyList } from '../paging';
import { resourcesIn, whereEdgeHolds } from '../timeframe';
import { listResourceTypes } from '../vocabulary';
import {
  lazyResources,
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

/** A container and those around it, from the inside outward. On a cycle, each appears once. */
export const loadContainerChain = batched(
  async (graph, ids: number[]): Promise<LazyList<ResourceNode>[]> => {
    const rows = await graph.list<{ id: number; parentId: number | null }>(sql`
      WITH RECURSIVE container AS (
        SELECT id, parent_id FROM ${resourcesIn(graph)} AS it WHERE id = ANY(${ids})
        UNION
        SELECT around.* FROM container, LATERAL (
          SELECT id, parent_id FROM ${resourcesIn(graph)} AS it
          WHERE id = container.parent_id OFFSET 0) AS around
      )
      SELECT id, parent_id AS "parentId" FROM container`);
    const parents = new Map(rows.map(({ id, parentId }) => [id, parentId]));
    return ids.map((innermost) => {
      const chain = new Set<number>();
      let id: number | null | undefined = innermost;
      for (; id && !chain.has(id); id = parents.get(id)) chain.add(id);
      graph.budget.load(chain.size);
      return lazyResources(graph, chain.size, () => [...chain]);
    });
  },
);

/** The ids of what defines a resource: by the priority of the source that says so, then by URI. */
export const loadDefinerIds = batched(async (graph, ids: number[]): Promise<number[][]> => {
  const edges = await graph.findMany(ids, (prisma, part, take) =>
    prisma.edge.findMany({
      where: { toId: { in: part }, kind: 'definition', ...whereEdgeHolds(graph) },
      select: {
        toId: true,
        from: { select: { id: true, uri: true } },
        scope: { select: { source: { select: { priority: true } } } },
      },
      orderBy: { toId: 'asc' },
      take,
    }),
  );
  edges.sort(
    (a, b) =>
      b.scope.source.priority - a.scope.source.priority || compareText(a.from.uri, b.from.uri),
  );
  const byDefined = groupBy(edges, ({ toId }) => toId);
  return ids.map((id) => [...new Set(byDefined.get(id)?.map(({ from }) => from.id))]);
});
