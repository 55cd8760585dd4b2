import { eventually } from '../support/eventually';
import { expectWholeRevisions } from '../support/expectWholeRevisions';
import { table } from '../support/observe';
import { runSql } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { times } from '../support/times';
import { holdLock } from './holdLock';
import { Postgres, useServices } from './Postgres';
import { listedVersion, repeat, sendVersion, walkedVersion } from './versions';

const primary = new Postgres();
const replica = new Postgres(primary);
useServices(primary, replica);

let servers: TestServer[];
let writer: TestServer;
let reader: TestServer;

beforeAll(async () => {
  const database = await primary.createDatabase();
  const env = { DATABASE_READ_URL: replica.via(database) };
  servers = [writer, reader] = [1, 2].map(() => new TestServer({ database, env }));
  await Promise.all(servers.map((server) => server.start()));
});
afterAll(() => Promise.all(servers.map((server) => server.kill('SIGKILL'))));

async function expectReplicaToServe() {
  const lookUps = async () => {
    const scans = `SELECT idx_scan + seq_scan AS scans FROM pg_stat_user_tables WHERE relname = 'resource'`;
    return Number((await runSql(replica.via(writer.database), scans))[0].scans);
  };
  const before = await lookUps();
  await eventually(async () => {
    await Promise.all(times(10, () => reader.resource('root', 'uri')));
    expect(await lookUps()).toBeGreaterThan(before + 50);
  }, 30);
}

async function expectToReadBack(uri: string) {
  await writer.upload('s', [table(uri, 'root')]);
  for (const server of servers) expect(await server.uris('root', 'downstream')).toContain(uri);
}

test('every read after an upload sees it, on any server, while others read', async () => {
  await sendVersion(writer, 0);
  const stopReading = repeat(() => walkedVersion(reader));
  for (let n = 1; n <= 6; n++) {
    expect(await sendVersion(writer, n)).toBe(200);
    expect(await Promise.all([listedVersion(writer), walkedVersion(reader)])).toEqual([n, n]);
  }
  await stopReading();
});

test('while runs land, each answer is true of one revision, on the replica too', async () => {
  await expectWholeRevisions(writer, servers, 3);
});

test('the replica serves reads once it has caught up', async () => {
  await expectToReadBack('first');
  await expectReplicaToServe();
});

test('a replica that lags is passed over', async () => {
  await runSql(replica.url, 'SELECT pg_wal_replay_pause()');
  await expectToReadBack('unreplayed');
  const url = replica.via(writer.database);
  expect(await runSql(url, `SELECT FROM resource WHERE uri = 'unreplayed'`)).toEqual([]);
  await runSql(replica.url, 'SELECT pg_wal_replay_resume()');
  await expectReplicaToServe();
});

test('a read that the replica drops is answered by the primary', async () => {
  const { url } = writer.database;
  const lock = await holdLock(url, 'LOCK resource');
  await runSql(url, 'SELECT pg_switch_wal()');
  await eventually(async () => {
    const held = `SELECT FROM pg_locks WHERE mode = 'AccessExclusiveLock'`;
    expect(await runSql(replica.url, held)).not.toEqual([]);
  });
  const answer = reader.resource('first', 'uri');
  await eventually(async () =>
    expect(await runSql(replica.url, 'SELECT FROM pg_locks WHERE NOT granted')).not.toEqual([]),
  );
  await replica.stop('SIGQUIT');
  await lock.release();
  expect(await answer).toEqual({ uri: 'first' });
});

test('a replica that is down is passed over, and used again when it is back', async () => {
  await replica.stop('SIGQUIT');
  await expectToReadBack('meanwhile');
  expect(reader.process.output.stderr).toContain('The replica does not answer');
  await replica.start();
  await expectReplicaToServe();
});
