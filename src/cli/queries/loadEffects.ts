import type { Client } from '../Client';
import { everyPage, type Page, PAGE_INFO } from './everyPage';

export interface Effect {
  uri: string;
  type: string;
  name: string;
  parent?: string;
  extent: 'WHOLE' | 'PARTIAL' | 'POSSIBLE';
  /** URIs, from a changed resource to this one. */
  path: string[];
}

interface ImpactEdge {
  extent: Effect['extent'];
  node: { uri: string; type: string; name: string; parent: { uri: string } | null };
  path: { uri: string }[];
}

const AFFECTED = `query ($uris: [String!]!, $eql: String, $after: String) {
  impact(uris: $uris) {
    affected(eql: $eql, first: 2000, after: $after) {
      items: edges { extent node { uri type name parent { uri } } path { uri } }
      ${PAGE_INFO}
    }
  }
}`;

/** All that a change to these resources affects, strongest first. */
export async function loadEffects(client: Client, uris: string[], eql?: string): Promise<Effect[]> {
  const edges = await everyPage(async (after) => {
    type Answer = { impact: { affected: Page<ImpactEdge> } };
    return (await client.graphql<Answer>(AFFECTED, { uris, eql, after })).impact.affected;
  });
  return edges.map(({ extent, node, path }) => ({
    ...node,
    parent: node.parent?.uri,
    extent,
    path: path.map(({ uri }) => uri),
  }));
}
