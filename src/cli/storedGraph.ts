import type { ApiClient } from '../client/ApiClient';
import { gql, type ResultOf } from '../client/gql';
import { everyPage } from '../client/paging';
import type { EarlierNode } from '../connectors/dbt/fillGaps';
import type { StoredScopes } from '../connectors/sql/chooseScopes';

// What connectors read back from the server before they write to it.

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
export async function storedScopes(
  client: ApiClient,
  source: string,
): Promise<StoredScopes | undefined> {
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

const NODES = gql(
  `query DbtNodes($uri: String!, $after: String) {
    resource(uri: $uri) {
      children(types: ["dbt_model", "dbt_seed", "dbt_snapshot", "dbt_source"], first: 20, after: $after) {
        items: nodes { ...Claims columns { resource { ...Claims } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }`,
  CLAIMS,
);

type Claimed = ResultOf<typeof CLAIMS>;
type Column = EarlierNode['columns'][number];

/**
 * Returns what the last import of a dbt project said of its nodes. It reads one source's own
 * observations, since merged properties would let another source's value become dbt's claim.
 */
export async function loadDbtNodes(
  client: ApiClient,
  uri: string,
  preferredSource?: string,
): Promise<EarlierNode[]> {
  const nodes = await everyPage(
    async (after) => (await client.request(NODES, { uri, after })).resource?.children,
  );
  const sources = new Set(nodes.flatMap(importingSources));
  const source =
    preferredSource && sources.has(preferredSource) ? preferredSource : [...sources][0];
  return nodes.flatMap((node) => {
    const own = claimOf<Omit<EarlierNode, 'columns'>>(node, source);
    const columns = node.columns.flatMap(({ resource }) => claimOf<Column>(resource, source) ?? []);
    return own ? { ...own, columns } : [];
  });
}

/** An import may go under any name, and is known by the `unique_id` that it gives each node. */
function importingSources({ observations }: Claimed): string[] {
  return observations
    .filter(({ properties }) => Object.hasOwn(properties as object, 'unique_id'))
    .map(({ source }) => source.name);
}

function claimOf<Properties>({ observations }: Claimed, name: string): Properties | undefined {
  const own = observations.find((it) => it.source.name === name && it.origin === 'DECLARED');
  return own?.properties as Properties | undefined;
}
