import type { ApiClient } from '../../client/ApiClient';
import { gql } from '../../client/gql';
import type { StoredScopes } from '../../connectors/sql/chooseScopes';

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
