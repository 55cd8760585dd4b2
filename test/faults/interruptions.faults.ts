import { once } from 'node:events';
import { request } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { eventually } from '../support/eventually';
import { headwater } from '../support/headwater';
import { table } from '../support/observe';
import { runSql, type TestDatabase } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { holdLock } from './holdLock';
import { PgBouncer, Postgres, useServices } from './Postgres';
import { asLines, countRuns, repeat } from './versions';

const postgres = new Postgres();
const pgBouncer = new PgBouncer(postgres);
useServices(postgres, pgBouncer);

let database: TestDatabase;
const servers: TestServer[] = [];
beforeEach(async () => void (database = await postgres.createDatabase()));
afterEach(() => Promise.all(servers.splice(0).map((server) => server.kill('SIGKILL'))));

function serve(env = {}, route: Postgres | PgBouncer = postgres) {
  const flags = ['--database-url', route.via(database)];
  servers.push(new TestServer({ database: { ...database, flags }, env }));
  return servers.at(-1).start();
}

const staged = () => runSql(database.url, 'SELECT id FROM staged_batch');

/** An upload that has staged a batch, and is still open. */
async function startUpload(server: TestServer) {
  const upload = request(`${server.url}/v1/sources/s/runs`, { method: 'POST' });
  const answered = once(upload, 'response').then(
    ([response]) => response.resume().statusCode,
    () => 'cut off',
  );
  upload.write(asLines(Array.from({ length: 2_500 }, (_, i) => table(`t${i}`))).join(''));
  await eventually(async () => expect(await staged()).not.toEqual([]));
  return { upload, answered };
}

async function expectNothingLeft(server: TestServer) {
  await eventually(async () => expect(await staged()).toEqual([]), 10);
  expect(await countRuns(server, 'FAILED')).toBe(1);
  expect(await server.query('{ sources { name } resources { totalCount } }')).toEqual({
    sources: [],
    resources: { totalCount: 0 },
  });
}

test('a client that disconnects leaves nothing behind', async () => {
  const server = await serve();
  (await startUpload(server)).upload.destroy();
  await expectNothingLeft(server);
});

test('a long upload renews its lease while its run is locked, and in the run once that is free', async () => {
  const { upload, answered } = await startUpload(await serve());
  const expectRenewalIn = async (name: string) => {
    const lease = async () => +(await runSql(database.url, `TABLE ${name}`))[0].leased_until;
    const before = await lease();
    await eventually(async () => expect(await lease()).toBeGreaterThan(before), 10);
  };
  const lock = await holdLock(database.url, 'SELECT FROM run FOR UPDATE');
  await expectRenewalIn('run_renewal');
  await lock.release();
  await expectRenewalIn('run');
  upload.end();
  expect(await answered).toBe(200);
});

test('a long upload is not taken for abandoned when only the lease in its run has lapsed', async () => {
  const server = await serve();
  const { upload, answered } = await startUpload(server);
  // As if each renewal found the row locked, while the check for abandoned runs did not.
  await runSql(
    database.url,
    `CREATE FUNCTION lapse() RETURNS trigger LANGUAGE plpgsql
       AS 'BEGIN NEW.leased_until = now(); RETURN NEW; END';
     CREATE TRIGGER lapse BEFORE INSERT OR UPDATE ON run FOR EACH ROW EXECUTE FUNCTION lapse();
     UPDATE run SET leased_until = now()`,
  );
  await server.query('mutation { openRun(source: "left") { id } }');
  await eventually(async () => expect(await countRuns(server, 'FAILED')).toBe(1), 10);
  upload.end();
  expect(await answered).toBe(200);
});

describe('SIGTERM', () => {
  test('lets an upload finish, however busy other clients are', async () => {
    const server = await serve();
    const { upload, answered } = await startUpload(server);
    const stopAsking = repeat(() => server.request('{ sources { name } }').catch(() => {}));
    const ended = server.kill('SIGTERM');
    await eventually(() => expect(server.fetch('/readyz')).rejects.toThrow());
    upload.end(JSON.stringify(table('last')));

    expect(await answered).toBe(200);
    expect((await ended).code).toBe(0);
    await stopAsking();
    expect(await runSql(database.url, 'SELECT status, created FROM run')).toEqual([
      { status: 'SUCCEEDED', created: 2_501 },
    ]);
  });

  test('cuts off an upload that outlasts the grace, and fails its run', async () => {
    const server = await serve({ HEADWATER_SHUTDOWN_SECONDS: '0.5' });
    const { answered } = await startUpload(server);
    expect((await server.kill('SIGTERM')).code).toBe(0);
    expect(await answered).toBe('cut off');
    await expectNothingLeft(await server.start());
  });
});

describe('the write lock is freed', () => {
  async function catchWriting() {
    const [victim, other] = await Promise.all([serve(), serve()]);
    const lock = await holdLock(database.url, 'LOCK edge IN SHARE MODE');
    const answer = victim.upload('s', [table('lost', 'root')]).catch((error) => error);
    await lock.waitFor(1, 'INSERT INTO edge');
    return { victim, other, lock, answer };
  }

  test('when its server dies in the middle of a statement', async () => {
    const { victim, other, lock } = await catchWriting();
    await victim.kill('SIGKILL');
    await lock.waitFor(0, 'INSERT INTO edge');
    await lock.release();
    await other.upload('s', [table('next', 'root')]);
    expect(await other.uris('root', 'downstream')).toEqual(['next']);
  });

  test('when its server freezes, which finds out when it thaws', async () => {
    const { victim, other, lock, answer } = await catchWriting();
    victim.process.child.kill('SIGSTOP');
    await lock.release();
    await other.upload('s', [table('next', 'root')]);
    victim.process.child.kill('SIGCONT');
    expect((await answer).message).toContain('UNAVAILABLE');
    expect(await victim.uris('root', 'downstream')).toEqual(['next']);
  });
});

describe('the time limit', () => {
  test.each([
    ['directly', postgres],
    ['through PgBouncer', pgBouncer],
  ])('cancels statements %s, and spares uploads', async (_, route) => {
    const server = await serve({ HEADWATER_TIMEOUT_SECONDS: '3' }, route);
    const lock = await holdLock(database.url, 'LOCK resource');
    const slowUpload = server.upload('s', [table('slow')]);
    const refusals = Promise.all([
      server.refusal('{ resource(uri: "slow") { uri } }'),
      server.refusal('{ resources(eql: "true") { nodes { uri } } }'),
    ]);
    await lock.waitFor(2, '"parentId"');
    for (const refusal of await refusals) {
      expect(refusal).toMatchObject({ code: 'TIMEOUT', limit: 3 });
      expect(refusal.message).toContain('3 s (HEADWATER_TIMEOUT_SECONDS)');
    }
    await lock.waitFor(0, '"parentId"');
    await lock.release();
    expect((await slowUpload).status).toBe('SUCCEEDED');
    expect(await server.resource('slow', 'uri')).toEqual({ uri: 'slow' });
  });
});

test('a host that accepts connections and never answers is given up on', async () => {
  const silent = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const url = `postgres://nobody@127.0.0.1:${(silent.address() as AddressInfo).port}/none`;
  const { code, stderr } = await headwater(['serve', '--port', '0', '--database-url', url]);
  silent.close();
  expect(code).toBe(1);
  expect(stderr).toContain('Cannot connect to Postgres (timeout expired).');
});
