import type { StoredScopes } from '../../connectors/sql/chooseScopes';
import type { ScopeOverlap } from '../../model/records';
import type { Client } from '../Client';

const NAMES = 'query ($source: String!) { source(name: $source) { scopes } }';
const OVERLAPS = `query ($source: String!, $scopes: [String!]!, $tables: [String!]!, $defined: [String!]!) {
  scopeOverlaps(source: $source, scopes: $scopes, tables: $tables, defined: $defined) {
    scope tables sharedTables defined sharedDefined
  }
}`;

/** Returns undefined for a server of the first release, which cannot compare scopes. */
export async function storedScopes(
  client: Client,
  source: string,
): Promise<StoredScopes | undefined> {
  const probe = 'scopeOverlaps(source: "", scopes: [], tables: [], defined: []) { scope }';
  if (!(await client.supports(probe))) return undefined;
  const found = await client.graphql<{ source: { scopes: string[] } | null }>(NAMES, { source });
  return {
    names: found.source?.scopes ?? [],
    async compare(comparison) {
      type Answer = { scopeOverlaps: ScopeOverlap[] };
      return (await client.graphql<Answer>(OVERLAPS, { ...comparison, source })).scopeOverlaps;
    },
  };
}
