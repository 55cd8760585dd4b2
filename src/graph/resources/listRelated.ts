import { z } from 'zod';
import { sql, type Sql } from '../../db/sql';
import { toStorable } from '../../model/storableText';
import { batched, rowsByKey } from '../batched';
import type { GraphReader } from '../GraphReader';
import { Pager, type PageRequest } from '../paging';
import { edgeHolds, resourcesIn } from '../timeframe';
import { parseDepth } from '../walks/parseDepth';
import { filterCondition, type ResourceFilter } from './filterResources';
import type { ResourceList } from './ResourceList';
import { NODE_COLUMNS, type ResourceNode, toNodes } from './ResourceNode';

export type Relation = { relation: 'children'; depth: number } | { relation: 'defines' };
type Request = Relation & ResourceFilter & PageRequest;

const pager = new Pager('related', z.tuple([z.string().overwrite(toStorable)]));

/** What a resource contains or defines, by URI. */
export const listRelated = batched(
  async (graph, ids: number[], request: Request): Promise<ResourceList[]> => {
    const [afterUri = ''] = pager.start(request) ?? [];
    // A root's first row is always returned, since it carries the total.
    const rows = await graph.query<ResourceNode & { key: number; total: number; due: boolean }>(sql`
      SELECT * FROM (
        SELECT ${NODE_COLUMNS}, key, uri > ${afterUri} AS due,
               count(*) OVER (PARTITION BY key)::int AS total,
               count(*) FILTER (WHERE uri > ${afterUri}) OVER by_uri AS place,
               row_number() OVER by_uri = 1 AS leads
        FROM (${related(graph, ids, request)}) AS resource
        WHERE ${filterCondition(request)}
        WINDOW by_uri AS (PARTITION BY key ORDER BY uri)
      ) AS ranked
      WHERE leads OR place BETWEEN 1 AND ${request.first + 1}
      ORDER BY uri`);
    return rowsByKey(ids, rows).map((found) => {
      const due = found.filter((row) => row.due);
      const { items, pageInfo } = pager.cut(due, request.first, ({ uri }) => [uri]);
      const nodes = async (): Promise<ResourceNode[]> => toNodes(graph, items);
      return { totalCount: found[0]?.total ?? 0, pageInfo, nodes };
    });
  },
);

/** Rows of `resourcesIn`, each with the root that it is related to as `key`. */
function related(graph: GraphReader, ids: number[], request: Relation): Sql {
  const resources = resourcesIn(graph);
  if (request.relation === 'defines') {
    return sql`
      SELECT key, resource.* FROM (
        SELECT DISTINCT from_id AS key, to_id FROM edge
        WHERE from_id = ANY(${ids}) AND kind = 'definition' AND ${edgeHolds(graph)}
      ) AS defined, LATERAL (SELECT * FROM ${resources} AS it WHERE id = to_id OFFSET 0) AS resource`;
  }
  const depth = parseDepth(request.depth);
  // Nothing has two parents, so the only cycle that a descent can meet leads back to its root.
  return sql`
    WITH RECURSIVE descent AS (
      SELECT parent_id AS key, 1 AS depth, * FROM ${resources} AS child
      WHERE parent_id = ANY(${ids}) AND present AND ${depth > 0}
      UNION ALL
      SELECT key, depth + 1, child.* FROM descent, LATERAL (
        SELECT * FROM ${resources} AS it WHERE parent_id = descent.id AND present OFFSET 0) AS child
      WHERE descent.id <> key AND depth < ${depth}
    )
    SELECT * FROM descent`;
}
