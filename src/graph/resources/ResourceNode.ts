import { sql } from '../../db/sql';
import { idArray } from '../../model/idsInSql';
import { BYTES } from '../Budget';
import { batched, type GraphReader } from '../GraphReader';
import type { Lazy, LazyList } from '../paging';
import { readByColumn } from '../readByColumn';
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

export type LazyResource = () => ResourceNode | Promise<ResourceNode>;

export type NodeRow = Omit<ResourceNode, 'graph'>;

/** Completes rows, and spares the request from loading them again. */
export function toNodes<Row extends NodeRow>(
  graph: GraphReader,
  rows: Row[],
): (Row & ResourceNode)[] {
  const known = graph.resources;
  const nodes = rows.map((row) => complete(graph, row));
  for (const node of nodes) if (!known.has(node.id)) known.set(node.id, node);
  return nodes;
}

export function loadResource(graph: GraphReader, id: number): Promise<ResourceNode> {
  return load(graph, id) as Promise<ResourceNode>;
}

/** The same, without a promise if it is at hand. It is for the items of long lists. */
export function getResource(graph: GraphReader, id: number): ResourceNode | Promise<ResourceNode> {
  return recall(graph, id) ?? loadResource(graph, id);
}

export function loadResources(
  graph: GraphReader,
  ids: number[],
): ResourceNode[] | Promise<ResourceNode[]> {
  const nodes = ids.map((id) => recall(graph, id));
  return nodes.every((it) => it !== undefined)
    ? nodes
    : (load(graph, ids) as Promise<ResourceNode[]>);
}

export function lazyResources(
  graph: GraphReader,
  length: number,
  ids: () => number[],
): LazyList<ResourceNode> {
  return { length, load: () => loadResources(graph, ids()) };
}

/**
 * A whole list is one key, so that it waits for one promise and not for one an item. The batch waits
 * for the work that needs no database, such as a walk, and so takes in what that finds.
 */
const load = batched(
  async (graph, keys: (number | number[])[]) => {
    const known = graph.resources;
    if (!graph.asOf) await graph.session.index();
    const missing = new Set<number>();
    for (const key of keys) {
      for (const id of Array.isArray(key) ? key : [key]) {
        const node = recall(graph, id);
        if (node) known.set(id, node);
        else missing.add(id);
      }
    }
    const ids = [...missing];
    for (let start = 0; start < ids.length; start += IDS_PER_READ) {
      toNodes(graph, await readRows(graph, ids.slice(start, start + IDS_PER_READ)));
    }
    const find = (id: number): ResourceNode => known.get(id)!;
    return keys.map((key) => (Array.isArray(key) ? key.map(find) : find(key)));
  },
  { cache: false, batchScheduleFn: (dispatch) => setImmediate(dispatch) },
);

/** A resource that the view has read already, or whose label the adjacency index holds. */
function recall(graph: GraphReader, id: number): ResourceNode | undefined {
  const known = graph.resources.get(id);
  const index = graph.session.indexAtHand;
  if (known || !index || graph.asOf) return known;
  const { type, observed, isField } = index.hierarchy.traitsOf(id);
  const label = isField ? undefined : index.labels.get(id);
  if (!label) return undefined;
  const { uri, name } = label;
  graph.budget.hold(6 * BYTES.comma + 2 * (uri.length + name.length));
  const parentId = index.hierarchy.parentOf(id) || null;
  return { id, uri, type, name, parentId, observed, graph };
}

/** Keeps each reply small. */
const IDS_PER_READ = 5_000;

/** In SQL, since every walk and every `parent` ends here, and the client takes three times as long. */
async function readRows(graph: GraphReader, ids: number[]): Promise<NodeRow[]> {
  const all = await readByColumn<NodeRow>(
    graph,
    ['id', 'uri', 'type', 'name', 'parentId', 'observed'],
    sql`SELECT ${NODE_COLUMNS} FROM ${resourcesIn(graph)} AS resource WHERE id = ANY(${idArray(ids)})`,
  );
  return all.id.map((id, i) => ({
    id,
    uri: all.uri[i],
    type: all.type[i],
    name: all.name[i],
    parentId: all.parentId[i],
    observed: all.observed[i],
  }));
}

function complete<Row extends NodeRow>(graph: GraphReader, row: Row): Row & ResourceNode {
  const node = row as Row & ResourceNode;
  node.name ??= () => loadValue(graph, row.id, 'name') as Promise<string>;
  node.graph = graph;
  return node;
}
