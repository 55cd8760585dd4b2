import type { StoredClaim, StoredGraph, StoredScopes } from '../connectors/Connector';
import type { ApiClient } from './ApiClient';
import { gql, type ResultOf } from './gql';
import { everyPage } from './paging';

/** Returns what connectors read back from a server before they write to it. */
export function storedGraph(client: ApiClient): StoredGraph {
  return {
    scopes: (source) => loadScopes(client, source),
    children: (source, parentUri, types) => loadChildren(client, source, parentUri, types),
  };
}

const PROBE = gql(`query ComparesScopes {
  __typename
  scopeOverlaps(source: "", scopes: [], tables: [], defined: []) @skip(if: true) { scope }
}`);

const NAMES = gql(`query ScopeNames($source: String!) { source(name: $source) { scopes } }`);

const OVERLAPS = gql(`
  query ScopeOverlaps($source: String!, $scopes: [String!]!, $tables: [String!]!, $defined: [String!]!) {
    scopeOverlaps(source: $source, scopes: $scopes, tables: $tables, defined: $defined) {
      scope tables sharedTables defined sharedDefined
    }
  }`);

/** Returns undefined for a server of the first release, which cannot compare scopes. */
async function loadScopes(client: ApiClient, source: string): Promise<StoredScopes | undefined> {
  if (!(await client.supports(PROBE))) return undefined;
  const found = await client.request(NAMES, { source });
  return {
    names: found.source?.scopes ?? [],
    compare: async (comparison) =>
      (await client.request(OVERLAPS, { ...comparison, source })).scopeOverlaps,
  };
}

const CLAIMS = gql(
  `fragment Claims on Resource { observations { source { name } origin properties } }`,
);

const CHILDREN = gql(
  `query ChildClaims($uri: String!, $types: [String!], $after: String) {
    resource(uri: $uri) {
      children(types: $types, first: 20, after: $after) {
        items: nodes { ...Claims columns { resource { ...Claims } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }`,
  CLAIMS,
);

async function loadChildren(
  client: ApiClient,
  source: string,
  uri: string,
  types: string[],
): Promise<StoredClaim[]> {
  const children = await everyPage(
    async (after) => (await client.request(CHILDREN, { uri, types, after })).resource?.children,
  );
  return children.flatMap((child) => {
    const properties = claimOf(child, source);
    const columns = child.columns.flatMap(({ resource }) => claimOf(resource, source) ?? []);
    return properties ? { properties, columns } : [];
  });
}

function claimOf({ observations }: ResultOf<typeof CLAIMS>, source: string): object | undefined {
  const own = observations.find((it) => it.source.name === source && it.origin === 'DECLARED');
  return own?.properties as object | undefined;
}
