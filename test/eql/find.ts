import type { TestServer } from '../support/TestServer';

export const RESOURCES = `
  query ($eql: String, $search: String, $types: [String!], $orderBy: [ResourceOrder!],
         $first: Int! = 1000, $after: String) {
    resources(eql: $eql, search: $search, types: $types, orderBy: $orderBy, first: $first,
              after: $after) {
      totalCount nodes { uri } pageInfo { hasNextPage endCursor }
    }
  }`;

/** The URIs that `resources` lists for an EQL query or for any arguments, from every page. */
export async function find(server: TestServer, request: string | object) {
  const args = typeof request === 'string' ? { eql: request } : request;
  const uris: string[] = [];
  for (let after; ;) {
    const { resources } = await server.query(RESOURCES, { ...args, after });
    uris.push(...resources.nodes.map(({ uri }) => uri));
    after = resources.pageInfo.endCursor;
    if (resources.pageInfo.hasNextPage) continue;
    expect(resources.totalCount).toBe(uris.length);
    return uris;
  }
}

/** Uploads as a source that may send any property. */
export async function load(server: TestServer, observations: unknown[], source = 'test') {
  const settings = { openProperties: true };
  const run = await server.upload(source, observations, { settings, snapshot: true, force: true });
  expect(run).toMatchObject({ status: 'SUCCEEDED', invalid: 0 });
  return run;
}
