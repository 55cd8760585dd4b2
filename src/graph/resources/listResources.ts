import { z } from 'zod';
import { sql } from '../../db/sql';
import { toStorable } from '../../model/storableText';
import type { GraphReader } from '../GraphReader';
import { Pager, type PageRequest } from '../paging';
import { filterCondition, type ResourceFilter } from './filterResources';
import type { ResourceList } from './ResourceList';
import { NODE_COLUMNS, type ResourceNode, toNodes } from './ResourceNode';

const pager = new Pager('resources', z.tuple([z.string().overwrite(toStorable)]));

/** The observed resources that pass a filter, by URI. */
export async function listResources(
  graph: GraphReader,
  request: ResourceFilter & PageRequest,
): Promise<ResourceList> {
  const [afterUri = ''] = pager.start(request) ?? [];
  const matches = sql`FROM resource WHERE observed AND ${filterCondition(request)}`;
  const rows = await graph.query<ResourceNode>(sql`
    SELECT ${NODE_COLUMNS} ${matches} AND uri > ${afterUri} ORDER BY uri LIMIT ${request.first + 1}`);
  const { items, pageInfo } = pager.cut(rows, request.first, ({ uri }) => [uri]);
  return {
    pageInfo,
    nodes: async () => toNodes(graph, items),
    async totalCount() {
      const [{ count }] = await graph.query<{ count: number }>(
        sql`SELECT count(*)::int ${matches}`,
      );
      return count;
    },
  };
}
