import { sql } from '../../db/sql';
import { batched } from '../batched';
import type { GraphReader } from '../GraphReader';
import { resourcesIn } from '../timeframe';

/** What most queries want of a resource. The rest is loaded when asked for. */
export interface ResourceNode {
  id: number;
  uri: string;
  type: string;
  name: string;
  parentId: number | null;
  observed: boolean;
  /** The view that it was found in, and that traversals from it use. */
  graph: GraphReader;
}

export const NODE_COLUMNS = sql`
  resource.id, resource.uri, resource.type, resource.name, resource.parent_id AS "parentId",
  resource.observed`;

/** Completes rows of NODE_COLUMNS, and spares the request from loading them again. */
export function toNodes<Row extends ResourceNode>(graph: GraphReader, rows: Row[]): Row[] {
  const loader = graph.loader(readResources, undefined);
  for (const row of rows) loader.prime(row.id, Object.assign(row, { graph }));
  return rows;
}

export const loadResource = batched(readResources);

export function loadResources(graph: GraphReader, ids: number[]): Promise<ResourceNode[]> {
  const loader = graph.loader(readResources, undefined);
  return Promise.all(ids.map((id) => loader.load(id)));
}

async function readResources(graph: GraphReader, ids: number[]): Promise<ResourceNode[]> {
  const rows = await graph.query<ResourceNode>(sql`
    SELECT ${NODE_COLUMNS} FROM ${resourcesIn(graph)} AS resource WHERE id = ANY(${ids})`);
  const byId = new Map(rows.map((row) => [row.id, Object.assign(row, { graph })]));
  return ids.map((id) => byId.get(id)!);
}
