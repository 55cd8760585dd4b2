import { request } from 'undici';
import { isLoopback } from '../../../src/server/access/localClients';
import { readSettings } from '../../../src/server/settings';
import { useServer } from '../../support/TestServer';
import { createKey } from './createKey';

const DASHBOARD = 'https://bi.example.com';
const server = useServer({
  env: { HEADWATER_CORS_ORIGINS: ` ${DASHBOARD}/, http://localhost:3000` },
});

/** Always to the test's own server. `fetch` would not let these headers be set. */
async function send(method: 'GET' | 'POST' | 'OPTIONS', path: string, headers: object) {
  const response = await request(server.url + path, { method, headers: { ...headers } });
  await response.body.dump();
  return { status: response.statusCode, headers: response.headers };
}

const read = (headers: object) => send('GET', '/graphql?query={sources{name}}', headers);
const write = (headers: object) => send('POST', '/v1/sources/page/runs', headers);

test.each([
  [{}, 200],
  [{ authorization: 'Bearer whatever a tool sends' }, 200],
  [{ host: 'localhost:8080', origin: 'http://localhost:8080' }, 200],
  [{ host: '[::1]:4000', 'sec-fetch-site': 'same-origin' }, 200],
  [{ host: 'host.docker.internal:4000' }, 200],
  [{ origin: DASHBOARD, 'sec-fetch-site': 'cross-site' }, 200],
  [{ origin: 'https://other.example.com' }, 403],
  [{ origin: `${DASHBOARD}.example.org` }, 403],
  [{ origin: 'null' }, 403],
  [{ host: 'localhost:4000', origin: 'http://localhost:3001' }, 403],
  [{ 'sec-fetch-site': 'cross-site' }, 403],
  [{ 'sec-fetch-site': 'same-site' }, 403],
  [{ host: 'rebound.example.com:4000' }, 403],
  [{ host: 'rebound.example.com', origin: 'http://rebound.example.com' }, 403],
  [{ host: '127.0.0.1.example.com', 'x-forwarded-host': 'localhost' }, 403],
])('without keys, a request with %j answers %i', async (headers, status) => {
  expect([(await read(headers)).status, (await write(headers)).status]).toEqual([status, status]);
});

test('with keys, any host name will do, and only listed origins may read the answer', async () => {
  const authorization = `Bearer ${(await createKey(server, 'role: READER')).secret}`;
  expect((await read({ host: 'lineage.example.com', authorization })).status).toBe(200);

  const asked = { 'access-control-request-headers': 'authorization,content-type' };
  expect(await send('OPTIONS', '/graphql', { origin: DASHBOARD, ...asked })).toMatchObject({
    status: 204,
    headers: {
      'access-control-allow-origin': DASHBOARD,
      'access-control-allow-headers': 'authorization,content-type',
    },
  });
  expect(await read({ origin: DASHBOARD })).toMatchObject({
    status: 401,
    headers: { 'access-control-allow-origin': DASHBOARD },
  });
  const { headers } = await read({ origin: 'https://other.example.com', authorization });
  expect(headers).not.toHaveProperty('access-control-allow-origin');
});

test('loopback is told by spelling', () => {
  const loopback = ['127.0.0.1', '127.8.9.1', 'LocalHost', '::1', '[::1]', '::ffff:127.0.0.1'];
  const others = ['', '0', '0.0.0.0', '::', '128.0.0.1', '127.example.com', 'localhost.example'];
  expect([...loopback, ...others].filter(isLoopback)).toEqual(loopback);
});

test.each([
  ['HEADWATER_CORS_ORIGINS', '*', 'Expected origins such as'],
  ['HEADWATER_CORS_ORIGINS', 'bi.example.com', 'Expected origins such as'],
  ['HEADWATER_CORS_ORIGINS', 'https://*.example.com', 'Name each origin in full'],
  ['HEADWATER_OIDC_ISSUER', 'http://login.example.com', 'Expected https'],
  ['HEADWATER_OIDC_ISSUER', 'login', 'Expected a URL'],
  ['HEADWATER_OIDC_ROLES', 'analysts=boss', '"reader"|"writer"|"admin"'],
])('%s=%s is refused', (variable, value, message) => {
  expect(() => readSettings({}, { [variable]: value })).toThrow(message);
});
