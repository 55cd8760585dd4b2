import { sql } from '../../db/sql';
import { parseUri } from '../../model/uri';
import { batched, type GraphReader } from '../GraphReader';
import { edgeHolds, resourcesIn } from '../timeframe';
import { NODE_COLUMNS, type NodeRow, type ResourceNode, toNodes } from './ResourceNode';

/** The resource with this URI, in any spelling, if the view observes it or refers to it. */
export async function findResource(graph: GraphReader, uri: string): Promise<ResourceNode | null> {
  return loadByUri(graph, parseUri(uri));
}

const loadByUri = batched(async (graph, uris: string[]): Promise<(ResourceNode | null)[]> => {
  const rows = await (graph.asOf ? findInPast : findInPresent)(graph, uris);
  const byUri = new Map(toNodes(graph, rows).map((node) => [node.uri, node]));
  return uris.map((uri) => byUri.get(uri) ?? null);
});

/** In SQL, since most queries start here, and the Prisma client makes a small one an eighth slower. */
function findInPresent(graph: GraphReader, uris: string[]): Promise<NodeRow[]> {
  return graph.query(
    sql`SELECT ${NODE_COLUMNS} FROM resource WHERE uri = ANY(${uris}) AND retired_at IS NULL`,
  );
}

function findInPast(graph: GraphReader, uris: string[]): Promise<NodeRow[]> {
  return graph.query(sql`
    SELECT ${NODE_COLUMNS} FROM ${resourcesIn(graph)} AS resource
    WHERE uri = ANY(${uris}) AND (
      observed
      OR EXISTS (SELECT FROM edge WHERE resource.id IN (from_id, to_id) AND ${edgeHolds(graph)})
      OR EXISTS (SELECT FROM usage WHERE resource_id = resource.id AND at <= ${graph.asOf})
      OR EXISTS (SELECT FROM ${resourcesIn(graph)} AS child
                 WHERE child.parent_id = resource.id AND child.observed OFFSET 0))`);
}
