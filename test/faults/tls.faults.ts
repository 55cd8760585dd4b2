import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { headwater } from '../support/headwater';
import { table } from '../support/observe';
import { scratchFolder } from '../support/scratch';
import { runSql } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { holdLock } from './holdLock';
import { Postgres, useServices } from './Postgres';

const folder = scratchFolder();
const file = (name: string) => join(folder, name);

function certify(name: string, subject: string, ...more: string[]) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];
  const files = ['-keyout', `${name}.key`, '-out', `${name}.crt`];
  execFileSync('openssl', ['req', '-x509', ...key, ...files, '-subj', `/CN=${subject}`, ...more], {
    cwd: folder,
    stdio: 'pipe',
  });
}
const SIGNED = ['-CA', 'ca.crt', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'];
certify('ca', 'A private authority');
certify('other', 'Another authority');
certify('server', 'localhost', ...SIGNED, '-addext', 'subjectAltName=DNS:localhost');
certify('client', 'certified', ...SIGNED);

/** The name of a role says how it may connect. */
const ACCESS = `
  host all postgres 127.0.0.1/32 trust
  host all either 127.0.0.1/32 trust
  hostssl all encrypted 127.0.0.1/32 trust
  hostnossl all plain 127.0.0.1/32 trust
  hostssl all certified 127.0.0.1/32 cert`;

const settings = ['fsync=off', 'ssl=on', 'log_connections=on'];
const postgres = new Postgres(undefined, settings);
const copy = (name: string) => postgres.writeFile(name, readFileSync(file(name)));
settings.push(
  `ssl_cert_file=${copy('server.crt')}`,
  `ssl_key_file=${copy('server.key')}`,
  `ssl_ca_file=${copy('ca.crt')}`,
  `hba_file=${postgres.writeFile('hba.conf', ACCESS)}`,
);
const withoutTls = new Postgres();
useServices(postgres, withoutTls);
beforeAll(async () => {
  for (const role of ['either', 'encrypted', 'plain', 'certified']) {
    await runSql(postgres.url, `CREATE ROLE ${role} LOGIN SUPERUSER`);
  }
});

const urlOf = (login: string, query: string) =>
  `postgres://${login}:${postgres.port}/postgres?${query}`;
const listKeys = (url: string, env = {}) =>
  headwater(['key', 'list', '--database-url', url], { env });

const CA = `sslrootcert=${file('ca.crt')}`;
const OTHER_CA = `sslrootcert=${file('other.crt')}`;
const CLIENT = `sslcert=${file('client.crt')}&sslkey=${file('client.key')}`;

test.each([
  ['encrypted@127.0.0.1', '', true, {}],
  ['plain@127.0.0.1', '', false, {}],
  ['either@127.0.0.1', 'sslmode=disable', false, { PGSSLMODE: 'require' }],
  ['either@127.0.0.1', 'sslmode=allow', false, {}],
  ['encrypted@127.0.0.1', 'sslmode=allow', true, {}],
  ['either@127.0.0.1', 'sslmode=prefer', true, {}],
  ['either@127.0.0.1', 'sslmode=require', true, {}],
  ['either@127.0.0.1', 'sslmode=no-verify', true, {}],
  ['either@127.0.0.1', `sslmode=verify-ca&${CA}`, true, {}],
  ['either@localhost', '', true, { PGSSLMODE: 'verify-full', PGSSLROOTCERT: file('ca.crt') }],
  ['either@localhost', 'sslrootcert=system', true, { NODE_EXTRA_CA_CERTS: file('ca.crt') }],
  ['certified@localhost', `sslmode=verify-full&${CA}&${CLIENT}`, true, {}],
])('connects, case %#, as %s', async (login, query, encrypted, env) => {
  postgres.log = '';
  const { code, stderr } = await listKeys(urlOf(login, query), env);
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.not.stringContaining('WARNING') });
  const [authorized] = /connection authorized.*/.exec(postgres.log);
  expect(authorized.includes('SSL enabled')).toBe(encrypted);
});

test.each([
  ['no encryption', 'encrypted@127.0.0.1', 'sslmode=disable'],
  ['SSL encryption', 'plain@127.0.0.1', 'sslmode=require'],
  ['certificate', 'either@127.0.0.1', `sslmode=require&${OTHER_CA}`],
  ['sslrootcert', 'either@localhost', 'sslmode=verify-ca'],
  ['does not match', 'either@127.0.0.1', `sslmode=verify-full&${CA}`],
  ['certificate', 'either@localhost', 'sslrootcert=system'],
  ['valid client certificate', 'certified@127.0.0.1', ''],
  ['Cannot read the sslrootcert file', 'either@127.0.0.1', `sslrootcert=${file('missing')}`],
])('refuses in one line that says "%s"', async (cause, login, query) => {
  const { code, stderr } = await listKeys(urlOf(login, query));
  expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(cause)]);
  expect(code).toBe(1);
});

test('a server without TLS does for prefer, and not for require', async () => {
  expect(await listKeys(`${withoutTls.url}?sslmode=prefer`)).toMatchObject({ code: 0 });
  const { stderr } = await listKeys(withoutTls.url, { PGSSLMODE: 'require' });
  expect(stderr).toContain('does not support SSL');
});

test("a connector reads a source database's sslmode in the same way", async () => {
  const server = await new TestServer().start();
  const read = async (query) =>
    (await server.cli(['import', 'vividime', urlOf('encrypted@127.0.0.1', query)])).stderr;
  try {
    expect(await read('sslmode=require')).toContain('LINEAGE_RESOURCE');
    expect(await read(`sslmode=verify-ca&${OTHER_CA}`)).toContain('certificate');
  } finally {
    await server.stop();
  }
});

test("the replica's URL and the cancelling of a statement work over TLS", async () => {
  const url = urlOf('encrypted@127.0.0.1', 'sslmode=require');
  const server = await new TestServer({
    database: { flags: ['--database-url', url], drop: async () => {} },
    env: { DATABASE_READ_URL: `${url}&application_name=reads`, HEADWATER_TIMEOUT_SECONDS: '3' },
  }).start();
  try {
    await server.upload('s', [table('a')]);
    await eventually(async () => {
      await server.resource('a', 'uri');
      const reads = `SELECT FROM pg_stat_activity WHERE application_name = 'reads'`;
      expect(await runSql(postgres.url, reads)).not.toEqual([]);
    });
    const lock = await holdLock(postgres.url, 'LOCK resource');
    expect(await server.refusal('{ resource(uri: "a") { uri } }')).toMatchObject({
      code: 'TIMEOUT',
    });
    await eventually(async () => expect(postgres.log).toContain('due to user request'));
    await lock.release();
  } finally {
    await server.kill('SIGKILL');
  }
});
