import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { SignJWT, UnsecuredJWT } from 'jose';
import { table } from '../../support/observe';
import { TestServer } from '../../support/TestServer';
import { createKey } from './createKey';

const PING = '{ __typename }';
const [own, foreign] = [0, 1].map(() => generateKeyPairSync('rsa', { modulusLength: 2048 }));

let issuer: string;
let issuerIsUp = true;
const provider = createServer(({ url }, response) => {
  const answers = {
    '/realm/.well-known/openid-configuration': { issuer, jwks_uri: `${issuer}/keys` },
    '/realm/keys': { keys: [{ ...own.publicKey.export({ format: 'jwk' }), kid: 'one' }] },
  };
  response.writeHead(issuerIsUp ? 200 : 503).end(JSON.stringify(answers[url]));
});
const server = new TestServer();

beforeAll(async () => {
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  issuer = `http://127.0.0.1:${(provider.address() as AddressInfo).port}/realm`;
  await server.start({
    HEADWATER_OIDC_ISSUER: issuer,
    HEADWATER_OIDC_AUDIENCE: 'headwater',
    HEADWATER_OIDC_ROLE_CLAIM: 'realm_access.roles',
    HEADWATER_OIDC_ROLES: 'analysts=reader, cn=etl = writer, platform=admin',
  });
});
afterAll(() => server.stop().then(() => provider.close()));

const now = () => Math.floor(Date.now() / 1000);
const claims = (changes = {}) => ({
  ...{ iss: issuer, aud: ['other', 'headwater'], sub: 'u1', exp: now() + 600 },
  ...{ realm_access: { roles: ['platform'] }, ...changes },
});
const sign = (changes = {}, key = own.privateKey, kid = 'one') =>
  new SignJWT(claims(changes)).setProtectedHeader({ alg: 'RS256', kid }).sign(key);

async function codeOf(token: string | Promise<string>, query = PING) {
  server.token = await token;
  return (await server.request(query)).errors?.[0].extensions.code ?? 'allowed';
}

test('the server is closed from the start, with no key', async () => {
  expect(await codeOf('')).toBe('UNAUTHENTICATED');
});

test('while the issuer is away its tokens cannot be checked, and afterwards they can', async () => {
  issuerIsUp = false;
  expect(await codeOf(sign())).toBe('UNAVAILABLE');
  issuerIsUp = true;
  expect(await codeOf(sign())).toBe('allowed');
});

test.each([
  [[], ['FORBIDDEN', 'FORBIDDEN', 'FORBIDDEN']],
  [
    ['admin', 'constructor'],
    ['FORBIDDEN', 'FORBIDDEN', 'FORBIDDEN'],
  ],
  ['analysts', ['allowed', 'FORBIDDEN', 'FORBIDDEN']],
  [
    ['cn=etl', 'analysts'],
    ['allowed', 'allowed', 'FORBIDDEN'],
  ],
  [
    ['analysts', 'platform'],
    ['allowed', 'allowed', 'allowed'],
  ],
])('the roles %j may read, write and administer: %j', async (roles, expected) => {
  const token = sign({ realm_access: { roles } });
  const actual = [];
  for (const query of [PING, 'mutation { openRun(source: "s") { id } }', '{ keys { id } }']) {
    actual.push(await codeOf(token, query));
  }
  expect(actual).toEqual(expected);
});

test.each<[string, () => string | Promise<string>]>([
  ['another issuer', () => sign({ iss: `${issuer}2` })],
  ['another audience', () => sign({ aud: 'other' })],
  ['a past expiry', () => sign({ exp: now() - 120 })],
  ['no expiry', () => sign({ exp: undefined })],
  ['no subject', () => sign({ sub: undefined })],
  ['a future start', () => sign({ nbf: now() + 300 })],
  ['a foreign signature', () => sign({}, foreign.privateKey)],
  ['an unknown key id', () => sign({}, foreign.privateKey, 'two')],
  ['no signature', () => new UnsecuredJWT(claims()).encode()],
  [
    'the public key as a shared secret',
    () =>
      new SignJWT(claims())
        .setProtectedHeader({ alg: 'HS256', kid: 'one' })
        .sign(Buffer.from(own.publicKey.export({ format: 'pem', type: 'spki' }))),
  ],
  ['no structure', () => 'nonsense'],
])('a token with %s is refused', async (_fault, token) => {
  expect(await codeOf(token())).toBe('UNAUTHENTICATED');
});

test('runs record the subject, and keys work beside tokens', async () => {
  server.token = await sign({ email: 'analyst@example.com' });
  const { id } = await server.upload('s', [table('a')]);
  server.token = (await createKey(server, 'role: READER')).secret;
  expect(await server.query(`{ run(id: ${id}) { actor } }`)).toEqual({
    run: { actor: 'oidc:u1 analyst@example.com' },
  });
});
