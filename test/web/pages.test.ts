import { useServer } from '../support/TestServer';

const server = useServer();

const BROWSER = 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8';

test.each([
  ['/', 'Headwater'],
  ['/resource?uri=a%2Fb', 'Headwater'],
  ['/sources', 'Headwater'],
  ['/run?id=1', 'Headwater'],
  ['/graphql', 'GraphiQL · Headwater'],
])('%s is a page that runs only scripts from the server', async (path, title) => {
  const response = await server.fetch(path, { headers: { accept: BROWSER } });
  const html = await response.text();
  expect(html).toContain(`<title>${title}</title>`);
  expect(response.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; connect-src 'self';/,
  );
  const assets = [...html.matchAll(/(?:src|href)="(.*?)"/g)].map(([, address]) => address);
  expect(assets.length).toBeGreaterThan(2);
  for (const asset of assets) {
    expect([asset, (await server.fetch(asset, { method: 'HEAD' })).status]).toEqual([asset, 200]);
  }
});

test('a GET with a query is GraphQL, even from a browser', async () => {
  const headers = { accept: BROWSER, 'apollo-require-preflight': 'true' };
  const response = await server.fetch('/graphql?query={__typename}', { headers });
  expect(JSON.parse(await response.text())).toEqual({ data: { __typename: 'Query' } });
});

test.each(['*/*', 'application/json', 'application/graphql-response+json'])(
  'a client that accepts %s gets no page at /graphql',
  async (accept) => {
    const response = await server.fetch('/graphql', { headers: { accept } });
    expect(response.status).toBe(400);
    expect(response.headers.get('content-type')).toContain('json');
  },
);

test('a missing asset is not found', async () => {
  expect((await server.fetch('/assets/missing.js')).status).toBe(404);
});
