import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { createKey } from '../server/access/createKey';
import { headwater } from '../support/headwater';
import { table } from '../support/observe';
import { scratchFile, scratchFolder } from '../support/scratch';
import { runSql, SERVER_URL } from '../support/TestDatabase';
import { TestServer, useServer } from '../support/TestServer';
import { fillGraph, readEverything } from './fillGraph';

const FAILED_CHECK = { check: 'unique', resource: 'orders', health: 'failing', at: '2026-01-02' };

const server = useServer();
let file: string;
let moment: string;
let answers;

beforeAll(async () => {
  file = join(scratchFolder(), 'graph.backup');
  moment = await fillGraph(server);
  await server.upload('tests', [FAILED_CHECK]);
  answers = await readEverything(server, moment);
  expect(await server.cli(['backup', file])).toMatchObject({ code: 0 });
});

async function restore(body: Buffer, query = '?force') {
  const response = await server.fetch(`/v1/restore${query}`, { method: 'POST', body });
  return { status: response.status, ...JSON.parse(await response.text()) };
}

const unpacked = () => gunzipSync(fs.readFileSync(file)).toString();

/** A backup with other contents and a checksum to match. */
function rewritten(change: (text: string) => string) {
  const text = change(unpacked().replace(/{"sha256".*\n$/, ''));
  return gzipSync(`${text}${JSON.stringify({ sha256: hash('sha256', text) })}\n`);
}

test('a backup is private to its owner, and names every table that lasts', () => {
  const models = fs.readFileSync(join(__dirname, '../../prisma/schema.prisma'), 'utf8');
  const tables = [...models.matchAll(/^model [^]*?@@map\("(\w+)"\)/gm)].map(([, name]) => name);
  const saved = [...unpacked().matchAll(/^{"table":"(\w+)"/gm)].map(([, name]) => name);
  expect([...saved, 'run_renewal', 'staged_batch'].sort()).toEqual(tables.sort());
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
});

describe('a restore changes nothing when it refuses', () => {
  const bytes = () => fs.readFileSync(file);
  test.each([
    ['an empty file', () => Buffer.alloc(0), 'cut short'],
    ['a file cut short', () => bytes().subarray(0, -3), 'cut short'],
    ['a flipped bit', () => bytes().map((it, i, all) => it ^ +(i === all.length >> 1)), 'damaged'],
    ['missing last lines', () => gzipSync(unpacked().split('{"table":"usage"')[0]), 'cut short'],
    ['an edit', () => gzipSync(unpacked().replace('Admin', 'Owner')), 'checksum does not match'],
    ['two backups in one', () => Buffer.concat([bytes(), bytes()]), 'goes on past its end'],
    ['another kind of file', () => Buffer.from('{"uri": "a"}\n'), 'not a backup'],
    ['another packed file', () => gzipSync('{"uri": "a"}\n'), 'not a backup'],
    ['a newer format', () => rewritten((it) => it.replace('"version":1', '"version":2')), 'newer'],
    ['a newer migration', () => rewritten((it) => it.replace('"0001', '"9999_x","0001')), 'newer'],
    ['a wrong value', () => rewritten((it) => it.replace('"1234.5', '"x1234.5')), 'damaged'],
    ['a wrong column', () => rewritten((it) => it.replace('"priority"', '"rank"')), 'no column'],
  ])('%s', async (_, body, cause) => {
    const { status, errors } = await restore(Buffer.from(body()));
    expect([status, errors[0].message]).toEqual([400, expect.stringContaining(cause)]);
    expect(await readEverything(server, moment)).toEqual(answers);
  });

  test('a database that holds data', async () => {
    const { code, stderr } = await server.cli(['restore', file]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/already holds data.*--force/)]);
    expect(await readEverything(server, moment)).toEqual(answers);
  });
});

test('a forced restore puts a running server back, and uploads go on from there', async () => {
  const undone = await server.upload('later', [table('undone', 'report')]);
  expect(await server.uris('report', 'downstream')).toEqual(['undone']);

  await server.deleteSource('tests');

  expect(await server.cli(['restore', file, '--force'])).toMatchObject({ code: 0 });
  expect(await server.resource('orders', 'health')).toEqual({ health: 'FAILING' });
  expect(await readEverything(server, moment)).toEqual(answers);
  expect(answers.then.report.upstream).toEqual({ gone: 1 });

  const next = await server.upload('later', [table('next', 'report')]);
  expect(Number(next.id)).toBeGreaterThan(Number(undone.id));
  expect(await server.uris('orders', 'downstream(depth: -1)')).toEqual(['next', 'report']);
});

test('an upload that a restore catches is told to send again', async () => {
  const { openRun } = await server.query('mutation { openRun(source: "caught") { id } }');
  expect((await restore(fs.readFileSync(file))).status).toBe(200);
  expect(await server.refusal(`mutation { finishRun(id: ${openRun.id}) { id } }`)).toEqual({
    code: 'CONFLICT',
    message: expect.stringContaining('Send the upload again'),
  });
});

test('a run that was open in the backup is FAILED once restored', async () => {
  const { id } = (await server.query('mutation { openRun(source: "slow") { id } }')).openRun;
  const backup = Buffer.from(await (await server.fetch('/v1/backup')).arrayBuffer());
  expect((await restore(backup)).status).toBe(200);
  expect(await server.query(`{ run(id: ${id}) { status } }`)).toEqual({
    run: { status: 'FAILED' },
  });
});

test('a backup restores into a later release, whose migration then runs over it', async () => {
  const root = join(__dirname, '../..');
  const later = scratchFolder({
    'prisma/migrations/9999_later/migration.sql': `
      ALTER TABLE alias ADD COLUMN size integer;
      UPDATE alias SET size = length(to_prefix);
      ALTER TABLE alias ALTER size SET NOT NULL;
      UPDATE alias SET to_prefix = to_prefix || size;
      CREATE TYPE mood AS ENUM ('calm');
      CREATE TABLE note (id serial PRIMARY KEY, source_id integer REFERENCES source, mood mood);
      CREATE VIEW calm_note AS SELECT * FROM note;`,
  });
  for (const part of ['dist', 'prisma', 'package.json']) {
    fs.cpSync(join(root, part), join(later, part), { recursive: true });
  }
  fs.symlinkSync(join(root, 'node_modules'), join(later, 'node_modules'));
  const upgraded = await new TestServer({ bin: join(later, 'dist/cli/main.js') }).start();
  try {
    expect(await upgraded.cli(['restore', file])).toMatchObject({ code: 0 });
    const aliases = [{ from: 'pg.default', to: 'pg.main7' }];
    expect(await readEverything(upgraded, moment)).toEqual({ ...answers, aliases });
  } finally {
    await upgraded.stop();
  }
});

// Only a server lets a test add a table.
(SERVER_URL ? test : test.skip)('a table that only shares the schema is left alone', async () => {
  const { url } = server.database;
  await runSql(url, 'CREATE TABLE guest AS SELECT 1 AS n');
  const backup = Buffer.from(await (await server.fetch('/v1/backup')).arrayBuffer());
  await runSql(url, 'UPDATE guest SET n = 2; CREATE VIEW names AS SELECT name FROM source');
  expect((await restore(backup)).errors[0].message).toContain('view names depends on');
  await runSql(url, 'DROP VIEW names');
  expect(await restore(backup)).toMatchObject({ status: 200, skippedTables: ['guest'] });
  expect(await runSql(url, 'SELECT n FROM guest')).toEqual([{ n: 2 }]);
});

test('a backup that fails leaves the earlier one, and creates no database', async () => {
  const earlier = scratchFile('graph.backup', 'earlier');
  const dataDir = join(earlier, '../mistyped');
  const { code, stderr } = await headwater(['backup', earlier, '--data-dir', dataDir]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('There is no embedded database in')]);
  expect(fs.readdirSync(join(earlier, '..'))).toEqual(['graph.backup']);
  expect(fs.readFileSync(earlier, 'utf8')).toBe('earlier');
});

test('keys outlive a restore: none is lost, and none that was revoked comes back', async () => {
  server.token = (await createKey(server, 'role: ADMIN')).secret;
  const revoked = await createKey(server, 'role: READER');
  const backup = Buffer.from(await (await server.fetch('/v1/backup')).arrayBuffer());
  await server.query(`mutation { revokeKey(id: "${revoked.id}") { id } }`);
  await createKey(server, 'role: WRITER, sources: ["a", "b"]');
  const keys = '{ keys { id role sources createdAt revokedAt } }';
  const before = await server.query(keys);

  for (const body of [backup, fs.readFileSync(file)]) {
    expect((await restore(body)).status).toBe(200);
    expect(await server.query(keys)).toEqual(before);
  }
});
