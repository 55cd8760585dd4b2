import { quote, UserError } from '../../model/errors';
import type { Client } from '../Client';
import { loadResources } from './loadResources';

const SUGGESTIONS = 5;

/** The fields of resources that a user has named. An unknown one is an error with near matches. */
export async function requireResources<Fields>(
  client: Client,
  uris: string[],
  fields: string,
  asOf?: Date,
): Promise<Fields[]> {
  const found: Fields[] = [];
  for (const [uri, resource] of await loadResources<Fields>(client, uris, fields, asOf)) {
    if (!resource) {
      const when = asOf ? ` as of ${asOf.toISOString()}` : '';
      const advice = await suggest(client, uri);
      throw new UserError(`There is no resource ${quote(uri)}${when}. ${advice}`, 'NOT_FOUND');
    }
    found.push(resource);
  }
  return found;
}

async function suggest(client: Client, uri: string): Promise<string> {
  // The URI may be misspelt, or right only in its last part.
  for (const search of new Set([uri, uri.split('.').at(-1)!])) {
    if (search.trim() === '') continue;
    const { resources } = await client.graphql<{ resources: { nodes: { uri: string }[] } }>(
      `query ($search: String) { resources(search: $search, first: ${SUGGESTIONS}) { nodes { uri } } }`,
      { search: search.slice(-200) },
    );
    const near = resources.nodes.map((node) => `\n  ${node.uri}`).join('');
    if (near) return `Did you mean:${near}`;
  }
  return 'Find its URI with "headwater search".';
}
