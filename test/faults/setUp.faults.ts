import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { headwater } from '../support/headwater';
import { table } from '../support/observe';
import { scratchFolder } from '../support/scratch';
import { runSql } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { holdLock } from './holdLock';
import { PgBouncer, Postgres, useServices } from './Postgres';

const postgres = new Postgres();
const replica = new Postgres(postgres);
const pooler = new PgBouncer(postgres, 'app');
useServices(postgres, replica, pooler);
beforeAll(() => runSql(postgres.url, 'CREATE ROLE app LOGIN'));

const servers: TestServer[] = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.kill('SIGKILL'))));

/** A database that an administrator has prepared, and its URL for a role with no other rights. */
async function prepare(script: string, query = '') {
  const { url: admin } = await postgres.createDatabase();
  const name = new URL(admin).pathname.slice(1);
  const run = (statements: string) => runSql(admin, statements.replaceAll(':db', name));
  await run(script);
  return { admin, run, url: admin.replace('postgres@', 'app@') + query };
}

function serve(url: string, env = {}) {
  const database = { flags: ['--database-url', url], drop: async () => {} };
  servers.push(new TestServer({ database, env }));
  return servers.at(-1).start();
}

const AT = new Date(Date.now() - 86_400_000).toISOString();

/** Uses plain SQL, both kinds of Prisma client, dates, the edges in memory and trigrams. */
async function expectToWork(server: TestServer) {
  const run = await server.upload('s', [table('subscriptions'), table('b', 'subscriptions')]);
  expect(run).toMatchObject({ status: 'SUCCEEDED', created: 2 });
  expect(Math.abs(Date.parse(run.startedAt) - Date.now())).toBeLessThan(600_000);
  await server.recordUsage('u', [{ resource: 'b', user: 'ann@example.com', at: AT }]);
  expect((await server.cli(['alias', 'set', 'x://', 'y://'])).stderr).toBe('');
  expect((await server.cli(['alias', 'remove', 'x://'])).stderr).toBe('');
  await expectToRead(server);
}

async function expectToRead(server: TestServer) {
  expect(await server.uris('subscriptions', 'downstream(depth: -1)')).toEqual(['b']);
  const { users } = await server.resource('b', 'users { edges { lastUsedAt } }');
  expect(users.edges).toEqual([{ lastUsedAt: AT }]);
  const { resources } = await server.query(
    '{ resources(search: "subscrptons") { nodes { uri } } }',
  );
  expect(resources.nodes).toEqual([{ uri: 'subscriptions' }]);
  const { runs } = await server.query('{ runs(source: "s") { nodes { status } } }');
  expect(runs.nodes).toEqual([{ status: 'SUCCEEDED' }]);
}

async function expectToRestore(server: TestServer) {
  const file = join(scratchFolder(), 'backup');
  expect(await server.cli(['backup', file])).toMatchObject({ code: 0 });
  await server.upload('later', [table('c', 'b')]);
  expect(await server.cli(['restore', file, '--force'])).toMatchObject({ code: 0 });
  await expectToRead(server);
}

async function homes(admin: string) {
  const rows = await runSql(admin, `SELECT schemaname FROM pg_tables WHERE tablename = 'run'`);
  return rows.map((row) => row.schemaname).sort();
}

const MAY_CREATE = 'GRANT CREATE ON DATABASE :db TO app;';
const ODD = `Data "Team's" $& x.y`;
const ODD_ID = `"${ODD.replaceAll('"', '""')}"`;

test.each([
  ['the name of the role', 'app', 'CREATE SCHEMA AUTHORIZATION app', ''],
  [
    'options, with pg_trgm off the path',
    'meta',
    `CREATE SCHEMA meta AUTHORIZATION app; CREATE SCHEMA ext; GRANT USAGE ON SCHEMA ext TO app;
     CREATE EXTENSION pg_trgm SCHEMA ext`,
    '?options=-csearch_path%3Dmeta',
  ],
  [
    "the role's search_path",
    ODD,
    `CREATE SCHEMA ${ODD_ID} AUTHORIZATION app;
     ALTER ROLE app IN DATABASE :db SET search_path = ${ODD_ID}`,
    '',
  ],
  ['?schema=', ODD, '', `?${new URLSearchParams({ schema: ODD })}`],
])('works in a schema chosen by %s', async (_, schema, script, query) => {
  const { admin, url } = await prepare(MAY_CREATE + script, query);
  const server = await serve(url, { DATABASE_READ_URL: replica.via({ url }) });
  await expectToWork(server);
  await expectToRestore(server);
  expect(await homes(admin)).toEqual([schema]);
  await eventually(async () => {
    await server.resource('b', 'uri');
    const scans = `SELECT FROM pg_stat_user_tables WHERE relname = 'resource' AND seq_scan + idx_scan > 0`;
    expect(await runSql(replica.via({ url: admin }), scans)).toHaveLength(1);
  }, 30);
});

test('two schemas of one database hold two graphs', async () => {
  const { admin, url } = await prepare('ALTER DATABASE :db OWNER TO app');
  await (await serve(url)).upload('s', [table('first')]);
  const second = await serve(`${url}?schema=second`);
  expect(await second.resource('first', 'uri')).toBeNull();
  await expectToWork(second);
  expect(await homes(admin)).toEqual(['public', 'second']);
  const file = join(scratchFolder(), 'backup');
  const { stderr } = await headwater(['backup', file, '--database-url', `${url}?schema=third`]);
  expect(stderr).toContain('The schema "third" does not exist');
});

test('a graph stored by a release that ignored ?schema= is still opened', async () => {
  const { admin, run, url } = await prepare('ALTER DATABASE :db OWNER TO app');
  await (await serve(url)).upload('s', [table('first')]);
  await run('COMMENT ON TABLE _prisma_migrations IS NULL');
  const server = await serve(`${url}?schema=meta`);
  expect(await server.resource('first', 'uri')).toEqual({ uri: 'first' });
  expect(server.process.output.stderr).toContain('an earlier release stored the graph in');
  expect(await homes(admin)).toEqual(['public']);
});

const ODD_SETTINGS = [
  `datestyle = 'SQL, DMY'`,
  `intervalstyle = 'sql_standard'`,
  `timezone = 'Asia/Kathmandu'`,
  `bytea_output = 'escape'`,
  `extra_float_digits = -10`,
  `default_transaction_isolation = 'serializable'`,
  `standard_conforming_strings = off`,
  `array_nulls = off`,
  `quote_all_identifiers = on`,
  `pg_trgm.similarity_threshold = 0.9`,
].map((it) => `ALTER DATABASE :db SET ${it};`);

test.each([
  ['directly', postgres],
  ['through PgBouncer', pooler],
])('works whatever the defaults of the database, %s', async (_, service) => {
  const { admin, url } = await prepare(MAY_CREATE + ODD_SETTINGS.join(''), '?schema=meta');
  const [server, other] = await Promise.all([1, 2].map(() => serve(service.via({ url }))));
  await expectToWork(server);
  await expectToRestore(server);

  // A writer that waited for the lock must see what the one before it wrote.
  const lock = await holdLock(admin, 'SELECT pg_advisory_xact_lock(4845232837)');
  const uploads = [server, other].map((it, i) => it.upload(`w${i}`, [table('both')]));
  await eventually(async () =>
    expect(await runSql(admin, 'SELECT FROM pg_locks WHERE NOT granted')).toHaveLength(2),
  );
  await lock.release();
  expect((await Promise.all(uploads)).map((it) => it.status)).toEqual(['SUCCEEDED', 'SUCCEEDED']);

  const [{ DateStyle }] = await runSql(service.via({ url }), 'SHOW datestyle');
  expect(DateStyle).toBe('SQL, DMY');
});

test('each missing right is one line, with a statement that cures it', async () => {
  const { run, url } = await prepare(`
    REVOKE TEMPORARY ON DATABASE :db FROM PUBLIC; CREATE SCHEMA meta; CREATE SCHEMA ext;
    ALTER ROLE app IN DATABASE :db SET search_path = meta`);
  const refusal = async () => {
    const { code, stderr } = await headwater(['key', 'list', '--database-url', url]);
    expect([code, stderr.trim().split('\n').length]).toEqual([1, 1]);
    return stderr.trim();
  };
  const cure = async (cause: string) => {
    const line = await refusal();
    expect(line).toContain(cause);
    await run(line.split('Run: ')[1]);
  };
  expect(await refusal()).toContain('No schema on the search_path (meta)');
  await run('GRANT USAGE ON SCHEMA meta TO app');
  await cure('may not create tables in the schema meta');
  await cure('may not create temporary tables');
  expect(await refusal()).toMatch(/extension pg_trgm.*GRANT CREATE ON DATABASE/);
  await run('CREATE EXTENSION pg_trgm SCHEMA ext');
  await cure('may not use pg_trgm in ext');
  await run('ALTER DATABASE :db SET default_transaction_read_only = on');
  const line = await refusal();
  expect(line).toContain('read-only');
  await runSql(postgres.url, line.split('Run: ')[1]);
  await run('BEGIN READ WRITE; ALTER DATABASE :db RESET default_transaction_read_only; COMMIT');

  const server = await serve(url);
  await expectToWork(server);
  const file = join(scratchFolder(), 'backup');
  await server.cli(['backup', file]);
  const { stderr } = await server.cli(['restore', file, '--force']);
  await run(/Run: (GRANT CREATE ON DATABASE \w+ TO app)/.exec(stderr)[1]);
  await expectToRestore(server);
});

test("a role's limits are named when they stop a request", async () => {
  const { admin, run, url } = await prepare(`
    ALTER DATABASE :db OWNER TO app;
    ALTER ROLE app IN DATABASE :db SET statement_timeout = '2s'`);
  const server = await serve(url);
  const lock = await holdLock(admin, 'SELECT pg_advisory_xact_lock(4845232837)');
  await expect(server.upload('s', [table('a')])).rejects.toThrow(/statement_timeout.*"TIMEOUT"/);
  await lock.release();

  await run(`ALTER DATABASE :db CONNECTION LIMIT 0`);
  await run(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'app'`);
  await eventually(async () => {
    const response = await server.fetch('/readyz');
    expect(await response.text()).toContain('too many connections');
    expect(response.status).toBe(503);
  });
});
