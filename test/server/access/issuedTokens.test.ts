import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { TestServer } from '../../support/TestServer';

let provider: ChildProcess;
let issuer: string;

beforeAll(async () => {
  provider = fork(join(__dirname, 'issuer.mjs'), { silent: true, execArgv: [] });
  [issuer] = await once(provider, 'message');
});
afterAll(() => provider.kill());

async function issue({ client = 'other', audience = 'headwater', scope = 'admin', claims = {} }) {
  const response = await fetch(`${issuer}/token`, {
    method: 'POST',
    headers: {
      authorization: `Basic ${btoa(`${client}:secret`)}`,
      'x-claims': JSON.stringify(claims),
    },
    body: new URLSearchParams({
      grant_type: 'client_credentials',
      resource: `urn:${audience}`,
      scope,
    }),
  });
  expect(response.status).toBe(200);
  return (await response.json()).access_token;
}

function useServerWith(env) {
  const server = new TestServer();
  beforeAll(() =>
    server.start({ HEADWATER_OIDC_ISSUER: issuer, HEADWATER_OIDC_AUDIENCE: 'headwater', ...env }),
  );
  afterAll(() => server.stop());
  return server;
}

/** Returns the highest role that the token can act in, or the code that refuses it a read. */
async function roleOf(server: TestServer, token: string) {
  server.token = token;
  const attempts = {
    admin: '{ keys { id } }',
    writer: 'mutation { openRun(source: "s") { id } }',
    reader: '{ __typename }',
  };
  let code;
  for (const [role, query] of Object.entries(attempts)) {
    code = (await server.request(query)).errors?.[0].extensions.code;
    if (!code) return role;
  }
  return code;
}

describe('with roles in the scope', () => {
  const server = useServerWith({ HEADWATER_OIDC_ROLE_CLAIM: 'scope' });

  test.each([
    ['reader', 'reader'],
    ['reports writer', 'writer'],
    ['reader admin reports', 'admin'],
    ['reports not-admin', 'FORBIDDEN'],
  ])('the scope "%s" gives %s', async (scope, expected) => {
    const token = await issue({ scope });
    expect(decodeJwt(token).scope).toBe(scope);
    expect(await roleOf(server, token)).toBe(expected);
  });

  test('a token with no audience is accepted by its client', async () => {
    const token = await issue({ client: 'headwater', claims: { aud: null, token_use: 'access' } });
    expect(decodeJwt(token)).not.toHaveProperty('aud');
    expect(await roleOf(server, token)).toBe('admin');
  });

  test.each([
    ['another audience, from our client', { client: 'headwater', audience: 'billing' }],
    ['an empty list of audiences, from our client', { client: 'headwater', claims: { aud: [] } }],
    ['an empty audience, from our client', { client: 'headwater', claims: { aud: '' } }],
    ['an audience that only starts as ours', { audience: 'headwater2' }],
    ['no audience, from another client', { claims: { aud: null } }],
    ['no audience and no client', { claims: { aud: null, client_id: null } }],
  ])('a token with %s is refused', async (_, request) => {
    expect(await roleOf(server, await issue(request))).toBe('UNAUTHENTICATED');
  });
});

describe('with roles in groups', () => {
  const server = useServerWith({
    HEADWATER_OIDC_ROLE_CLAIM: 'cognito:groups',
    HEADWATER_OIDC_ROLES: 'data team=writer,admin=admin',
  });

  test.each([
    ['data team', 'writer'],
    [['data team'], 'writer'],
    ['former admin', 'FORBIDDEN'],
    [['former admin'], 'FORBIDDEN'],
  ])('%j is one name, and gives %s', async (groups, expected) => {
    const token = await issue({ claims: { 'cognito:groups': groups } });
    expect(await roleOf(server, token)).toBe(expected);
  });
});

describe('past the limit on bad tokens', () => {
  const server = useServerWith({
    HEADWATER_OIDC_ROLE_CLAIM: 'scope',
    HEADWATER_REQUESTS_PER_MINUTE: '2',
  });

  test('a valid token works, and an expired one is told to sign in again', async () => {
    expect(await roleOf(server, await issue({ audience: 'billing' }))).toBe('RATE_LIMITED');
    expect(await roleOf(server, await issue({ claims: { exp: 1 } }))).toBe('UNAUTHENTICATED');
    expect(await roleOf(server, await issue({}))).toBe('admin');
  });
});
