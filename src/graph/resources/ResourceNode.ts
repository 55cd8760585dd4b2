import { sql } from '../../db/sql';
import { batched } from '../batched';
import type { GraphReader } from '../GraphReader';
import type { Lazy, LazyList } from '../paging';
import { resourcesIn } from '../timeframe';
import { loadValue } from './loadValue';

/** What most queries want of a resource. The rest is loaded when asked for. */
export interface ResourceNode {
  id: number;
  uri: string;
  type: string;
  /** A name may be as long as a record. A long one is loaded only if it is asked for. */
  name: string | Lazy<string>;
  parentId: number | null;
  observed: boolean;
  /** The view that it was found in, and that traversals from it use. */
  graph: GraphReader;
}

export const NODE_COLUMNS = sql`
  resource.id, resource.uri, resource.type, resource.parent_id AS "parentId", resource.observed,
  CASE WHEN octet_length(resource.name) <= 2000 THEN resource.name END AS name`;

/** Completes rows of NODE_COLUMNS, and spares the request from loading them again. */
export function toNodes<Row extends ResourceNode>(graph: GraphReader, rows: Row[]): Row[] {
  const loader = graph.loader(readResources, undefined);
  for (const row of rows) loader.prime(row.id, complete(graph, row));
  return rows;
}

export const loadResource = batched(readResources);

export function loadResources(graph: GraphReader, ids: number[]): Promise<ResourceNode[]> {
  const loader = graph.loader(readResources, undefined);
  return Promise.all(ids.map((id) => loader.load(id)));
}

export function lazyResources(
  graph: GraphReader,
  length: number,
  ids: () => number[],
): LazyList<ResourceNode> {
  return { length, load: () => loadResources(graph, ids()) };
}

async function readResources(graph: GraphReader, ids: number[]): Promise<ResourceNode[]> {
  const rows = await graph.query<ResourceNode>(sql`
    SELECT ${NODE_COLUMNS} FROM ${resourcesIn(graph)} AS resource WHERE id = ANY(${ids})`);
  const byId = new Map(rows.map((row) => [row.id, complete(graph, row)]));
  return ids.map((id) => byId.get(id)!);
}

function complete(graph: GraphReader, row: ResourceNode): ResourceNode {
  row.name ??= () => loadValue(graph, row.id, 'name') as Promise<string>;
  row.graph = graph;
  return row;
}
