import { appendFileSync, cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { holdLock, WRITE_LOCK } from '../faults/holdLock';
import { eventually } from '../support/eventually';
import { observe, table } from '../support/observe';
import { scratchFile, scratchFolder } from '../support/scratch';
import { runSql, SERVER_URL } from '../support/TestDatabase';
import { TestServer, useServer } from '../support/TestServer';
import { times } from '../support/times';

const server = useServer();

/** Only the records after these can be recognised. They are quick to check, and store nothing. */
const LEAD = 5_000;
const lead = times(LEAD, () => ({ check: 'lead', resource: 'lead' }));
const toText = (records: unknown[]) =>
  [...lead, ...records]
    .map((it) => `${typeof it === 'string' ? it : JSON.stringify(it)}\n`)
    .join('');

async function send(path: string, records: unknown[], to = server) {
  const response = await to.fetch(`/v1/sources/${path}`, {
    method: 'POST',
    body: toText(records),
  });
  const { problems, ...report } = JSON.parse(await response.text());
  return { ...report, problems: problems.nodes.map(({ code, index }) => [code, index - LEAD]) };
}

beforeAll(() => server.upload('lead', [table('lead')]));

test('among lines that were sent before, the others are read and reported in their places', async () => {
  const many = times(1_100, (n) => table(`night.t${n}`, `night.t${n + 1}`));
  const scoped = { ...table('night.scoped'), scope: 'part' };
  const warned = observe('night.warned', 'table', { description: 'NUL: \0' });
  await send('night/runs', [...many, scoped, { ...scoped, uri: 'night.dropped' }, warned]);

  const run = await send('night/runs?snapshot&force', [
    ...many.with(1_050, table('night.t1050', 'night.t0')),
    scoped,
    warned,
    '{"uri": "\0',
    { user: 'analyst@example.com', resource: 'night.t1', at: '2026-03-01' },
    { check: 'fresh', resource: 'night.t1', health: 'failing', at: '2026-03-01' },
    { ...many[7], uri: 'NIGHT.T7' },
    many[8],
  ]);
  expect(run).toMatchObject({
    ...{ status: 'SUCCEEDED', received: 1_106, checks: LEAD + 1, invalid: 1 },
    ...{ created: 1, updated: 1, unchanged: 1_101, removed: 1 },
    problems: [
      ['FOLDED_URI', 7],
      ['DUPLICATE_URI', 8],
      ['TEXT_REPLACED', 1_101],
      ['INVALID_JSON', 1_102],
    ],
  });
  expect(await server.uris('night.t1050', 'upstream')).toEqual(['night.t0']);
  expect(await server.resource('night.dropped', 'uri')).toBeNull();
  expect(await server.resource('night.t1', 'health users { totalCount }')).toEqual({
    health: 'FAILING',
    users: { totalCount: 1 },
  });
});

test('a line is read again after its claim was replaced, an alias was set, or for another source', async () => {
  const records = [table('again.a', 'old.input'), table('again.b')];
  await send('again/runs', records);
  await server.upload('again', [table('again.a')]);
  expect(await send('again/runs', records)).toMatchObject({ updated: 1, unchanged: 1 });
  await send('other/runs', [table('other.a')]);
  expect(await send('other/runs', records)).toMatchObject({ created: 2 });

  await server.query('mutation { setAlias(from: "old", to: "new") { from } }');
  expect(await send('again/runs', records)).toMatchObject({ updated: 1, unchanged: 1 });
  expect(await server.uris('again.a', 'upstream')).toEqual(['new.input', 'old.input']);
});

describe('with a small heap', () => {
  const small = useServer({ env: { NODE_OPTIONS: '--max-old-space-size=128' } });

  test('long lines that are new are not all checked at once', async () => {
    await send('long/runs', [table('long.first')], small);
    // One wide letter has a whole line take two bytes a character.
    const long = times(20, (n) => ({ uri: `long.t${n}`, unknown: '売'.padEnd(4_000_000) }));
    expect(await send('long/runs', long, small)).toMatchObject({ invalid: 20 });
  });
});

(SERVER_URL ? describe : describe.skip)('on a Postgres server', () => {
  const sql = (statement: string) => runSql(server.database.url, statement);
  const unread = 'SELECT FROM staged_batch, unnest(line_resource_ids)';

  test('a line that moves in its file is recognised, and read after all if its claim goes meanwhile', async () => {
    const upload = (records: unknown[]) =>
      server.cli(['upload', '--source', 'raced', scratchFile('raced.jsonl', toText(records))]);
    const records = [table('raced.a', 'raced.input'), table('raced.b')];
    await upload(records);

    const lock = await holdLock(server.database.url, WRITE_LOCK);
    const overtaking = server.upload('raced', [table('raced.a')], { snapshot: true });
    await lock.waitFor(1, 'advisory');
    const uploading = upload(records.toReversed());
    await eventually(async () => expect(await sql(unread)).toHaveLength(2));
    await lock.release();

    expect(await overtaking).toMatchObject({ updated: 1, removed: 1 });
    expect(await uploading).toMatchObject({ code: 0 });
    expect(await server.uris('raced.a', 'upstream')).toEqual(['raced.input']);
    expect(await server.resource('raced.b', 'observed')).toEqual({ observed: true });
  });

  test('an upload whose batches a crash has lost leaves alone those that now have their ids', async () => {
    await send('crashed/runs', [table('crashed.first')]);
    const start = async (name: string) => {
      // This is what a crash does to an unlogged table.
      await sql('TRUNCATE staged_batch RESTART IDENTITY');
      const body = new PassThrough();
      body.write(toText(times(1_000, (n) => table(`${name}.t${n}`))));
      const init = { method: 'POST', body, duplex: 'half' };
      const answer = server.fetch('/v1/sources/crashed/runs', init as never);
      const staged = 'SELECT FROM staged_batch WHERE lines IS NOT NULL';
      await eventually(async () => expect(await sql(staged)).toHaveLength(1));
      return async () => (body.end(), JSON.parse(await (await answer).text()));
    };
    const [endLost, endLater] = [await start('lost'), await start('later')];

    expect((await endLost()).errors[0].message).toMatch(/^Postgres restarted/);
    expect(await endLater()).toMatchObject({ status: 'SUCCEEDED', created: 1_000 });
  });

  test('a line is read again by a build that checks it differently', async () => {
    const records = [table('rebuilt.a')];
    await send('rebuilt/runs', records);
    const [root, build] = [join(__dirname, '../..'), scratchFolder()];
    cpSync(join(root, 'dist'), join(build, 'dist'), { recursive: true });
    for (const name of ['package.json', 'node_modules', 'prisma']) {
      symlinkSync(join(root, name), join(build, name));
    }
    appendFileSync(join(build, 'dist/model/limits.js'), '\nexports.limits.uriBytes = 8;');

    const bin = join(build, 'dist/cli/main.js');
    const rebuilt = await new TestServer({ database: server.database, bin }).start();
    const run = await send('rebuilt/runs', records, rebuilt).finally(() => rebuilt.stop());
    expect(run).toMatchObject({ invalid: 1, unchanged: 0 });
  });
});
