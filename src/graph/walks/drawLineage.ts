import { sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import type { GraphReader } from '../GraphReader';
import { loadColumns } from '../resources/loadColumns';
import { loadResources, type ResourceNode } from '../resources/ResourceNode';
import { edgeHolds } from '../timeframe';
import type { Route } from './Adjacency';
import { type HopDetails, hopDetails } from './hopDetails';
import { loadAdjacency } from './loadAdjacency';
import { parseDepth } from './parseDepth';
import { walk } from './walk';

export interface PictureRequest {
  upstreamDepth: number;
  downstreamDepth: number;
  fields: boolean;
  maxNodes: number;
}

export interface Picture {
  nodes: ResourceNode[];
  links: Link[];
  truncated: boolean;
}

export interface Link extends HopDetails {
  upstream: string;
  downstream: string;
}

/** A resource's surroundings, nearest first, with every edge among them. */
export async function drawLineage(root: ResourceNode, request: PictureRequest): Promise<Picture> {
  const { graph } = root;
  const { maxNodes, fields } = request;
  if (maxNodes < 1 || maxNodes > limits.pageSize) {
    const message = `"maxNodes" must be 1 to ${limits.pageSize}, but is ${maxNodes}.`;
    throw new UserError(message, maxNodes < 1 ? 'BAD_USER_INPUT' : 'PAGE_TOO_LARGE');
  }
  const kind = fields ? 'field' : 'lineage';
  const columns = fields ? await loadColumns(graph, root.id) : [];
  const starts = [root.id, ...columns.map(({ resource }) => resource.id)];
  const [upstream, downstream] = await Promise.all([
    levelsFrom(graph, starts, { kind, direction: 'backward' }, request.upstreamDepth),
    levelsFrom(graph, starts, { kind, direction: 'forward' }, request.downstreamDepth),
  ]);

  const ids = new Set(starts);
  for (let level = 0; level < Math.max(upstream.length, downstream.length); level++) {
    for (const id of [...(upstream[level] ?? []), ...(downstream[level] ?? [])]) ids.add(id);
    if (ids.size > maxNodes) break;
  }
  const nodes = await loadResources(graph, [...ids].slice(0, maxNodes));
  return { nodes, links: await linksAmong(graph, nodes, kind), truncated: ids.size > maxNodes };
}

async function levelsFrom(
  graph: GraphReader,
  starts: number[],
  route: Route,
  depth: number,
): Promise<Int32Array[]> {
  const maxDepth = parseDepth(depth);
  const adjacency = await loadAdjacency(graph, route, starts, maxDepth);
  return walk(adjacency, starts, maxDepth).levels.map((level) => level.toSorted());
}

async function linksAmong(
  graph: GraphReader,
  nodes: ResourceNode[],
  kind: Route['kind'],
): Promise<Link[]> {
  const uris = new Map(nodes.map(({ id, uri }) => [id, uri]));
  const ids = [...uris.keys()];
  const rows = await graph.query<{ from: number; to: number }>(sql`
    SELECT DISTINCT from_id AS from, to_id AS to FROM edge
    WHERE to_id = ANY(${ids}) AND from_id = ANY(${ids}) AND kind = ${kind} AND ${edgeHolds(graph)}
    ORDER BY 1, 2`);
  return rows.map(({ from, to }) => ({
    upstream: uris.get(from)!,
    downstream: uris.get(to)!,
    ...hopDetails(graph, kind, from, to),
  }));
}
