import type { Client } from '../Client';
import { everyPage, type Page, PAGE_INFO } from './everyPage';
import { loadResources } from './loadResources';

export type Traversal = `${'upstream' | 'downstream'}${'' | 'Fields'}`;

export interface Node {
  uri: string;
  type: string;
  name: string;
  parent: { uri: string; name: string } | null;
}

export const NODE = 'uri type name parent { uri name }';

/** All that lies one hop from each of these resources. */
export async function loadNeighbours(
  client: Client,
  uris: string[],
  traversal: Traversal,
  asOf?: Date,
): Promise<Map<string, Node[]>> {
  const load = (some: string[], page: string): Promise<Map<string, { page: Page<Node> } | null>> =>
    loadResources(
      client,
      some,
      `page: ${traversal}(${page}) { items: nodes { ${NODE} } ${PAGE_INFO} }`,
      asOf,
    );
  const neighbours = new Map<string, Node[]>();
  for (const [uri, resource] of await load(uris, 'first: 200')) {
    if (!resource) continue;
    const nodes = await everyPage(async (after) => {
      if (!after) return resource.page;
      return (await load([uri], `first: 5000, after: ${JSON.stringify(after)}`)).get(uri)!.page;
    });
    neighbours.set(uri, nodes);
  }
  return neighbours;
}
