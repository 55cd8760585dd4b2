import { quote, UserError } from '../model/errors';
import type { ApiClient } from './ApiClient';
import { type Document, gql, type VariablesOf } from './gql';

interface Reading {
  asOf?: Date;
  /** The values of `$first` and `$after`, for a fragment that uses both. */
  page?: { first: number; after?: string | null };
}

const RESOURCES_PER_REQUEST = 50;
const SEARCH_PAGE_SIZE = 5_000;

/** Reads a fragment of many resources, in few requests. An unknown URI gives null. */
export async function loadResources<Fields>(
  client: ApiClient,
  uris: string[],
  fragment: Document<Fields>,
  { asOf, page }: Reading = {},
): Promise<Map<string, Fields | null>> {
  const [, fragmentName] = /fragment (\w+)/.exec(fragment.definitions[0])!;
  const shared = `$asOf: DateTime ${page ? '$first: Int! $after: String' : ''}`;
  const resources = new Map<string, Fields | null>();
  for (let start = 0; start < uris.length; start += RESOURCES_PER_REQUEST) {
    const batch = uris.slice(start, start + RESOURCES_PER_REQUEST);
    const names = batch.map((_, index) => `r${index}`);
    // The API finds one URI with one field, so the query has an alias for each.
    const query = `query (${shared} ${names.map((name) => `$${name}: String!`)}) {
      ${names.map((name) => `${name}: resource(uri: $${name}, asOf: $asOf) { ...${fragmentName} }`)}
    }`;
    const result = await client.request<Record<string, Fields | null>, object>(
      { definitions: [query, ...fragment.definitions] },
      { asOf, ...page, ...Object.fromEntries(names.map((name, index) => [name, batch[index]])) },
    );
    batch.forEach((uri, index) => resources.set(uri, result[names[index]]));
  }
  return resources;
}

/** Reads resources that a user has named. An unknown one is an error that lists near matches. */
export async function requireResources<Fields>(
  client: ApiClient,
  uris: string[],
  fragment: Document<Fields>,
  asOf?: Date,
): Promise<Fields[]> {
  const found: Fields[] = [];
  for (const [uri, resource] of await loadResources(client, uris, fragment, { asOf })) {
    if (!resource) {
      const when = asOf ? ` as of ${asOf.toISOString()}` : '';
      const advice = await suggest(client, uri);
      throw new UserError(`There is no resource ${quote(uri)}${when}. ${advice}`, 'NOT_FOUND');
    }
    found.push(resource);
  }
  return found;
}

const NEAR_MATCHES = gql(
  `query NearMatches($search: String) { resources(search: $search, first: 5) { nodes { uri } } }`,
);

async function suggest(client: ApiClient, uri: string): Promise<string> {
  // The URI may be misspelt, or right only in its last part.
  for (const search of new Set([uri, uri.split('.').at(-1)!])) {
    if (search.trim() === '') continue;
    const { resources } = await client.request(NEAR_MATCHES, { search: search.slice(-200) });
    const near = resources.nodes.map((node) => `\n  ${node.uri}`).join('');
    if (near) return `Did you mean:${near}`;
  }
  return 'Find its URI with "headwater search".';
}

/** The shape of a row of one property. A search replaces it with an alias for each of its own. */
const ROW = gql(`fragment Row on Resource { p0: property(name: "uri") }`);

const SEARCH = gql(
  `query Search($eql: String, $search: String, $orderBy: [ResourceOrder!], $first: Int!, $after: String) {
    resources(eql: $eql, search: $search, orderBy: $orderBy, first: $first, after: $after) {
      nodes { ...Row }
      pageInfo { hasNextPage endCursor }
    }
  }`,
  ROW,
);

/** Yields some properties of the resources that match, a page of rows at a time. */
export async function* searchResources(
  client: ApiClient,
  filter: Omit<VariablesOf<typeof SEARCH>, 'first' | 'after'>,
  properties: string[],
  limit = Infinity,
): AsyncGenerator<unknown[][]> {
  const fields = properties.map((name, i) => `p${i}: property(name: ${JSON.stringify(name)})`);
  const query: typeof SEARCH = {
    definitions: [SEARCH.definitions[0], `fragment Row on Resource { ${fields.join(' ')} }`],
  };
  let after: string | null = null;
  for (let wanted = limit; wanted > 0; wanted -= SEARCH_PAGE_SIZE) {
    const page: VariablesOf<typeof SEARCH> = { first: Math.min(wanted, SEARCH_PAGE_SIZE), after };
    const { resources } = await client.request(query, { ...filter, ...page });
    yield resources.nodes.map((node) => Object.values(node));
    if (!resources.pageInfo.hasNextPage) return;
    after = resources.pageInfo.endCursor;
  }
}
