import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { request } from 'undici';
import { table } from '../../support/observe';
import { useServer } from '../../support/TestServer';
import { createKey } from '../access/createKey';

const server = useServer({
  env: { HEADWATER_MAX_UPLOAD_MB: '1', HEADWATER_REQUESTS_PER_MINUTE: '3' },
});

const line = `${JSON.stringify(table('a'))}${' '.repeat(1000)}\n`;

test.each([
  ['with its length', () => line.repeat(2_000), {}],
  ['in chunks', () => Readable.from(Array(2_000).fill(line)), {}],
  ['as gzip', () => gzipSync(line.repeat(2_000)), { 'content-encoding': 'gzip' }],
])('an upload past its limit, sent %s, lands nothing', async (_how, body, headers) => {
  const url = `${server.url}/v1/sources/s/runs`;
  const response = await request(url, { method: 'POST', body: body(), headers });
  expect([response.statusCode, JSON.parse(await response.body.text()).errors]).toMatchObject([
    413,
    [{ message: expect.stringContaining('1 MB (HEADWATER_MAX_UPLOAD_MB)') }],
  ]);
  const { runs, resource } = await server.query(
    '{ runs { nodes { status } } resource(uri: "a") { uri } }',
  );
  expect(resource).toBeNull();
  expect(runs.nodes.filter(({ status }) => status !== 'FAILED')).toEqual([]);
});

test('each key has a rate of its own', async () => {
  const admin = (server.token = (await createKey(server, 'role: ADMIN')).secret);
  server.token = (await createKey(server, 'role: READER')).secret;
  const ping = () => server.fetch('/graphql?query={__typename}');
  const responses = [await ping(), await ping(), await ping(), await ping()];
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 200, 429]);
  expect(Number(responses[3].headers.get('retry-after'))).toBeGreaterThan(0);
  expect(await server.refusal('{ __typename }')).toMatchObject({
    code: 'RATE_LIMITED',
    message: expect.stringContaining('3 requests a minute'),
  });
  server.token = admin;
  expect((await ping()).status).toBe(200);
});
