import { sql } from '../../db/sql';
import { batched, type GraphReader } from '../GraphReader';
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

/** The same, for the Prisma client. It reads the present: the past is a view that it has no model of. */
export const NODE_FIELDS = {
  id: true,
  uri: true,
  type: true,
  name: true,
  parentId: true,
  observed: true,
} as const;

export type NodeRow = Omit<ResourceNode, 'graph'>;

/** Completes rows, and spares the request from loading them again. */
export function toNodes<Row extends NodeRow>(
  graph: GraphReader,
  rows: Row[],
): (Row & ResourceNode)[] {
  const loader = graph.loader(readResources, undefined);
  const nodes = rows.map((row) => complete(graph, row));
  for (const node of nodes) loader.prime(node.id, node);
  return nodes;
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

/** In SQL, since every walk and every `parent` ends here, and the client takes three times as long. */
async function readResources(graph: GraphReader, ids: number[]): Promise<ResourceNode[]> {
  const rows = await graph.query<NodeRow>(sql`
    SELECT ${NODE_COLUMNS} FROM ${resourcesIn(graph)} AS resource WHERE id = ANY(${ids})`);
  const byId = new Map(rows.map((row) => [row.id, complete(graph, row)]));
  return ids.map((id) => byId.get(id)!);
}

function complete<Row extends NodeRow>(graph: GraphReader, row: Row): Row & ResourceNode {
  row.name ??= () => loadValue(graph, row.id, 'name') as Promise<string>;
  return Object.assign(row, { graph });
}
