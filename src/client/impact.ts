import type { ApiClient } from './ApiClient';
import { gql, type ResultOf } from './gql';
import { everyPage } from './paging';
import { requireResources } from './resources';

export const EFFECT = gql(`fragment Effect on ImpactEdge {
  extent node { uri type name parent { uri } } path { uri }
}`);

const URI = gql(`fragment Uri on Resource { uri }`);

const EFFECTS = gql(
  `query Effects($uris: [String!]!, $eql: String, $after: String) {
    impact(uris: $uris) {
      affected(eql: $eql, first: 2000, after: $after) {
        items: edges { ...Effect }
        pageInfo { hasNextPage endCursor }
      }
    }
  }`,
  EFFECT,
);

const PEOPLE = gql(`query People($uris: [String!]!, $days: Int, $after: String) {
  impact(uris: $uris, days: $days) {
    owners
    users(first: 5000, after: $after) {
      items: edges { count lastUsedAt node { uri name } }
      pageInfo { hasNextPage endCursor }
    }
  }
}`);

type Edge = ResultOf<typeof EFFECT>;

/** An affected resource, flattened for printing. */
export interface Effect extends Omit<Edge['node'], 'parent'>, Pick<Edge, 'extent'> {
  parent?: string;
  /** URIs, from a changed resource to this one. */
  path: string[];
}

type Use = ResultOf<typeof PEOPLE>['impact']['users']['items'][number];

export interface Impact {
  /** Strongest first. */
  affected: Effect[];
  users: (Use['node'] & Omit<Use, 'node'>)[];
  owners: string[];
}

/** Returns all that a change to some resources affects, and whom to warn. */
export async function loadImpact(
  client: ApiClient,
  uris: string[],
  { eql, days }: { eql?: string; days: number },
): Promise<Impact> {
  await requireResources(client, uris, URI);
  const edges = await everyPage(
    async (after) => (await client.request(EFFECTS, { uris, eql, after })).impact.affected,
  );
  let owners: string[] = [];
  const uses = await everyPage(async (after) => {
    const { impact } = await client.request(PEOPLE, { uris, days, after });
    owners = impact.owners;
    return impact.users;
  });
  const users = uses.map(({ node, ...use }) => ({ ...node, ...use }));
  return { affected: edges.map(toEffect), users, owners };
}

export function toEffect({ extent, node, path }: Edge): Effect {
  return { ...node, parent: node.parent?.uri, extent, path: path.map(({ uri }) => uri) };
}
