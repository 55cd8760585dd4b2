import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  chownSync,
  cpSync,
  mkdtempSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { observe, table } from '../support/observe';
import { scratchFolder } from '../support/scratch';
import { createEmbeddedDatabase, runSql } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { Postgres, useServices } from './Postgres';

const MB = 1024 * 1024;

/** A small file system in memory. Returns nothing where mounting is not allowed. */
function mountDisk(path = mkdtempSync(join(tmpdir(), 'headwater-disk-'))) {
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=200m,mode=700', 'tmpfs', path]).status !== 0) {
    return void rmSync(path, { recursive: true });
  }
  const filler = join(path, 'filler');
  return {
    path,
    leave(bytes: number) {
      const { bavail, bsize } = statfsSync(path);
      writeFileSync(filler, Buffer.alloc(bavail * bsize - bytes));
    },
    makeRoom: () => rmSync(filler),
    unmount() {
      spawnSync('umount', ['--lazy', path]);
      rmSync(path, { recursive: true });
    },
  };
}

const trial = mountDisk();
trial?.unmount();
const onSmallDisk = trial ? describe : describe.skip;

const servers: TestServer[] = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.kill('SIGKILL'))));

function serve(...flags: string[]) {
  servers.push(new TestServer({ database: { flags, drop: async () => {} } }));
  return servers.at(-1).start();
}

/** Uploads tables that take about 5 MB however they are compressed. */
function uploadMuch(server: TestServer, prefix = 'big') {
  const lines = Array.from({ length: 100 }, (_, i) => {
    const meta = { noise: randomBytes(38_000).toString('base64') };
    return JSON.stringify(observe(`${prefix}${i}`, 'table', { meta }));
  });
  return server.fetch('/v1/sources/big/runs', {
    method: 'POST',
    headers: { 'content-type': 'application/x-ndjson' },
    body: lines.join('\n'),
  });
}

async function expectDiskFull(server: TestServer, response: Response) {
  const { errors } = JSON.parse(await response.text());
  expect(errors).toMatchObject([
    { message: expect.stringContaining('disk is full'), extensions: { code: 'UNAVAILABLE' } },
  ]);
  expect(response.status).toBe(503);
  await eventually(async () => expect(server.process.output.stderr).toContain('disk is full'));
}

async function expectTables(server: TestServer, totalCount: number) {
  expect(await server.query('{ resources(types: ["table"]) { totalCount } }')).toEqual({
    resources: { totalCount },
  });
}

onSmallDisk('a full disk (needs the right to mount a tmpfs)', () => {
  let disk: ReturnType<typeof mountDisk>;
  afterEach(() => disk.unmount());

  /** Starts a server that has one table, and this folder of its data directory on the small disk. */
  async function serveEmbedded(folder: string) {
    const { flags } = await createEmbeddedDatabase();
    const [path, copy] = [join(flags[1], folder), scratchFolder()];
    cpSync(path, copy, { recursive: true });
    disk = mountDisk(path);
    cpSync(copy, path, { recursive: true });
    const server = await serve(...flags);
    await server.upload('s', [table('kept')]);
    return server;
  }

  async function expectToCarryOn(server: TestServer) {
    disk.leave(MB);
    await expectDiskFull(server, await uploadMuch(server));
    await expectTables(server, 1);
    expect((await server.fetch('/readyz')).status).toBe(200);
    disk.makeRoom();
    expect((await uploadMuch(server)).status).toBe(200);
    await expectTables(server, 101);
  }

  test('the embedded database names it, serves reads, and goes on once there is room', async () => {
    await expectToCarryOn(await serveEmbedded('.'));
  });

  test('with no room for the write-ahead log, the server says so and exits', async () => {
    const server = await serveEmbedded('postgres/pg_wal');
    disk.leave(MB);
    // The log's current file has room for a few uploads.
    let landed = 0;
    let response: Response;
    while ((response = await uploadMuch(server, `big${landed}_`)).ok) landed++;
    await expectDiskFull(server, response);
    const { code, stderr } = await server.process.ended;
    expect(code).toBe(1);
    expect(stderr).toMatch(/"fatal".*has stopped: its disk is full/);

    disk.makeRoom();
    await server.start();
    await expectTables(server, 1 + 100 * landed);
    expect((await uploadMuch(server)).status).toBe(200);
  });

  describe('under a Postgres server', () => {
    const postgres = new Postgres();
    useServices(postgres);

    test('is named, while reads go on, and uploads work once there is room', async () => {
      const { uid, gid } = statSync(postgres.folder);
      disk = mountDisk();
      chownSync(disk.path, uid, gid);
      await runSql(postgres.url, `CREATE TABLESPACE small LOCATION '${disk.path}'`);
      await runSql(postgres.url, 'CREATE DATABASE graph TABLESPACE small');
      const server = await serve('--database-url', postgres.url.replace(/postgres$/, 'graph'));
      await server.upload('s', [table('kept')]);
      await expectToCarryOn(server);
    });
  });
});

test('a suspended server whose folder was taken over exits with one line', async () => {
  const { flags } = await createEmbeddedDatabase();
  const first = await serve(...flags);
  first.process.child.kill('SIGSTOP');
  const second = await serve(...flags);
  await second.upload('s', [table('kept')]);
  const { code, stderr } = await first.kill('SIGCONT');
  expect(code).toBe(1);
  expect(stderr).toMatch(/"fatal".*another took the folder over/);
  expect(stderr).not.toContain('ECOMPROMISED');
  expect(statSync(join(flags[1], 'lock')).isDirectory()).toBe(true);
  await expectTables(second, 1);
});
