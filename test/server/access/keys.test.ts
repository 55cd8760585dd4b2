import { hash } from 'node:crypto';
import { eventually } from '../../support/eventually';
import { headwater } from '../../support/headwater';
import { table } from '../../support/observe';
import { createDatabase, runSql, SERVER_URL } from '../../support/TestDatabase';
import { TestServer, useServer } from '../../support/TestServer';
import { createKey } from './createKey';
import { preload } from './preload';

const PING = '{ __typename }';
const ONE_KEY = /^hw_[0-9a-f]{12}_[0-9a-f]{48}\n$/;
const idOf = (secret: string) => secret.split('_')[1];

describe('keys', () => {
  const server = useServer({ env: { HEADWATER_LOG_LEVEL: 'debug' } });
  const using = (token?: string) => Object.assign(new TestServer(), server, { token });

  test('the first is printed alone, and closes the server', async () => {
    const { code, stdout } = await server.cli(['key', 'create', '--role', 'admin']);
    expect([code, stdout]).toEqual([0, expect.stringMatching(ONE_KEY)]);
    const refused = await server.fetch('/graphql?query={__typename}');
    expect([refused.status, refused.headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
    server.token = stdout.trim();
    expect(await server.query(PING)).toEqual({ __typename: 'Query' });
  });

  test('a run records the key that made it, by either route', async () => {
    const flags = ['--role', 'writer', '--name', 'airflow', '--source', 'etl', '--expires', '90d'];
    const secret = (await server.cli(['key', 'create', ...flags])).stdout.trim();
    await using(secret).upload('etl', [table('a')]);
    const body = JSON.stringify(table('b'));
    await using(secret).fetch('/v1/sources/etl/runs', { method: 'POST', body });
    const actor = `key:${idOf(secret)} airflow`;
    const { runs } = await server.query('{ runs { nodes { actor status } } }');
    expect(runs.nodes).toEqual(Array(2).fill({ actor, status: 'SUCCEEDED' }));

    const { stdout } = await server.cli(['key', 'list']);
    expect(stdout).toMatch(`${idOf(secret)}  writer  airflow  only etl  expires 20`);
    expect(stdout + server.process.output.stderr).not.toContain(secret.split('_')[2]);
  });

  test("a reader's dry run reports and changes nothing", async () => {
    const reader = using((await createKey(server, 'role: READER')).secret);
    expect(await reader.upload('trial', [table('c')], { dryRun: true })).toMatchObject({
      created: 1,
    });
    expect(await server.query('{ source(name: "trial") { name } }')).toEqual({ source: null });
  });

  test('one stops at its expiry', async () => {
    const expiresAt = new Date(Date.now() + 3000).toISOString();
    const { secret } = await createKey(server, `role: READER, expiresAt: "${expiresAt}"`);
    expect(await eventually(() => using(secret).refusal(PING))).toEqual({
      code: 'UNAUTHENTICATED',
      message: `The key expired at ${expiresAt}.`,
    });
  });

  test.each([
    ['role: READER, sources: ["a"]', 'Only a writer'],
    ['role: WRITER, sources: []', 'at least one source'],
    ['role: WRITER, sources: [" "]', "A source's name"],
    ['role: WRITER, name: "a\\nb"', 'no control character'],
    ['role: WRITER, expiresAt: "2020-01-01T00:00:00Z"', 'has passed already'],
  ])('createKey(%s) is refused', async (args, message) => {
    expect(await server.refusal(`mutation { createKey(${args}) { secret } }`)).toEqual({
      code: 'BAD_USER_INPUT',
      message: expect.stringContaining(message),
    });
  });

  (SERVER_URL ? test : test.skip)(
    'only the hash is stored, and revoking works at once on another server (needs Postgres)',
    async () => {
      const { id, secret } = await createKey(server, 'role: READER');
      const [row] = await runSql(server.database.url, 'SELECT * FROM api_key WHERE id = $1', [id]);
      expect(row.hash).toBe(hash('sha256', secret));
      expect(JSON.stringify(row)).not.toContain(secret);

      const other = await new TestServer({ database: server.database }).start();
      try {
        other.token = secret;
        await other.query(PING);
        await server.query(`mutation { revokeKey(id: "${id}") { id } }`);
        expect(await other.refusal(PING)).toMatchObject({ code: 'UNAUTHENTICATED' });
      } finally {
        await other.stop();
      }
    },
  );

  test('revoking the last does not reopen the server, and the database gives a new one', async () => {
    const [own, ...others] = (await server.query('{ keys { id } }')).keys;
    for (const { id } of others) await server.query(`mutation { revokeKey(id: "${id}") { id } }`);
    expect((await server.cli(['key', 'revoke', own.id])).stdout).toMatch('revoked');
    await server.kill();
    await server.start();
    expect(await using().refusal(PING)).toMatchObject({ code: 'UNAUTHENTICATED' });
    expect((await server.refusal(PING)).message).toMatch('was revoked');

    await server.kill();
    const made = await headwater(['key', 'create', '--role', 'admin', ...server.database.flags]);
    await server.start();
    expect((await using(made.stdout.trim()).query('{ keys { id } }')).keys).toHaveLength(
      others.length + 2,
    );
  });
});

test('a server listens beyond loopback only once it has a key or OIDC', async () => {
  const database = await createDatabase();
  // The process ends where it would have listened.
  const env = preload(`require('node:http').Server.prototype.listen = (port, host) => {
    require('node:fs').writeSync(1, 'would listen on ' + host);
    process.kill(process.pid, 'SIGTERM');
  };`);
  const serve = (host: string, more = {}) =>
    headwater(['serve', '--port', '0', '--host', host, ...database.flags], {
      env: { ...env, ...more },
    });
  try {
    for (const host of ['0.0.0.0', '']) {
      expect(await serve(host)).toMatchObject({
        code: 1,
        stdout: '',
        stderr: expect.stringContaining('headwater key create --role admin'),
      });
    }
    const oidc = { HEADWATER_OIDC_ISSUER: 'http://127.0.0.1', HEADWATER_OIDC_AUDIENCE: 'api' };
    expect((await serve('::', oidc)).stdout).toBe('would listen on ::');

    const [flag, place] = database.flags;
    const settings = { [flag === '--data-dir' ? 'HEADWATER_DATA_DIR' : 'DATABASE_URL']: place };
    const made = await headwater(['key', 'create', '--role', 'reader'], { env: settings });
    expect(made.stdout).toMatch(ONE_KEY);
    expect((await serve('0.0.0.0')).stdout).toBe('would listen on 0.0.0.0');
  } finally {
    await database.drop();
  }
});
