import { eventually } from '../../support/eventually';
import { table } from '../../support/observe';
import { useServer } from '../../support/TestServer';
import { createKey } from './createKey';

const LIMIT = 20;
const server = useServer({ env: { HEADWATER_REQUESTS_PER_MINUTE: String(LIMIT) } });

beforeAll(async () => {
  server.token = (await createKey(server, 'role: ADMIN')).secret;
});

const bearer = (key: string) => ({ authorization: `Bearer ${key}` });
const ping = (key: string) => server.fetch('/graphql?query={__typename}', { headers: bearer(key) });
const revoke = ({ id }) => server.query(`mutation { revokeKey(id: "${id}") { id } }`);

describe('a signed upload URL', () => {
  async function prepare({ secret }) {
    const path = '/accounts/1/integrations/etl/prepare-upload';
    const response = await server.fetch(path, {
      method: 'POST',
      headers: bearer(secret),
      body: '{}',
    });
    return (await response.json()).upload;
  }
  const put = ({ url }, uri: string) =>
    fetch(url, { method: 'PUT', body: JSON.stringify(table(uri)) });

  test('stops when its key is revoked, and no other key is affected', async () => {
    const kept = await createKey(server, 'role: WRITER');
    const revoked = await createKey(server, `role: WRITER, name: "key:${kept.id} copy"`);
    const [good, bad] = [await prepare(kept), await prepare(revoked)];
    await revoke(revoked);
    const refused = await put(bad, 'late');
    expect([refused.status, await refused.text()]).toEqual([403, expect.stringMatching('revoked')]);
    expect(await server.resource('late', 'uri')).toBeNull();
    expect((await put(good, 'fine')).status).toBe(200);
  });

  test('expires with its key, and says so beforehand', async () => {
    const expiresAt = new Date(Date.now() + 3000).toISOString();
    const upload = await prepare(
      await createKey(server, `role: WRITER, expiresAt: "${expiresAt}"`),
    );
    await eventually(async () => expect(Date.now()).toBeGreaterThan(Date.parse(expiresAt)));
    expect((await put(upload, 'late')).status).toBe(403);
    expect(upload.expires_at).toBe(expiresAt);
  });
});

describe('bad keys from one address', () => {
  const guesses = (count: number) =>
    Promise.all(Array.from({ length: count }, (_, i) => ping(`hw_000000000000_${i}`)));

  async function statements() {
    const metrics = await (await server.fetch('/metrics')).text();
    return Number(/^headwater_\w*statements\w* (\d+)/m.exec(metrics)[1]);
  }

  test('get 401 up to the limit, and then 429 with the reason', async () => {
    expect((await guesses(LIMIT)).map(({ status }) => status)).toEqual(Array(LIMIT).fill(401));
    const [limited] = await guesses(1);
    expect(limited.status).toBe(429);
    expect(Number(limited.headers.get('retry-after'))).toBeGreaterThan(0);
    expect(await limited.text()).toMatch(/does not know the key.*20 bad keys/);
  });

  test('share their look-ups, and lock out neither a used key nor a new one', async () => {
    const fresh = await createKey(server, 'role: READER');
    const before = await statements();
    const [bad, ...good] = await Promise.all([
      guesses(200),
      ping(fresh.secret),
      ping(server.token),
    ]);
    expect(new Set(bad.map(({ status }) => status))).toEqual(new Set([429]));
    expect(good.map(({ status }) => status)).toEqual([200, 200]);
    expect((await statements()) - before).toBeLessThan(100);

    await revoke(fresh);
    expect(await (await ping(fresh.secret)).text()).toMatch('The key was revoked');
  });

  test('leave a request with no key its 401', async () => {
    expect((await fetch(`${server.url}/graphql?query={__typename}`)).status).toBe(401);
  });
});
