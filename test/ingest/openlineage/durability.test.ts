import { Client } from 'pg';
import { eventually } from '../../support/eventually';
import { createDatabase, runSql, SERVER_URL } from '../../support/TestDatabase';
import { TestServer, useServer } from '../../support/TestServer';
import { event, PREFIX } from './events';
import { post } from './post';

const completed = (job, minute) => event('COMPLETE', `r${minute}`, minute, [`t${minute}`], [], job);

describe('a crash', () => {
  const server = useServer();

  test('loses no acknowledged event', async () => {
    const events = Array.from({ length: 3000 }, (_, n) => completed(`job${n}`, 1));
    expect((await post(server, '/api/v1/lineage/batch', events)).status).toBe(200);
    await server.kill('SIGKILL');
    await server.start();
    const countJobs = async () =>
      (await server.resource(`${PREFIX}.t1`, 'downstream { totalCount }'))?.downstream.totalCount;
    // Each wait is only for the next batch, so a slow machine passes and a stalled queue fails.
    let applied = 0;
    while (applied < events.length) {
      applied = await eventually(async () => {
        const count = (await countJobs()) ?? 0;
        expect(count).toBeGreaterThan(applied);
        return count;
      }, 300);
    }
    expect(applied).toBe(events.length);
  }, 1_200_000);
});

(SERVER_URL ? describe : describe.skip)('two servers on one Postgres', () => {
  let database;
  let servers;
  beforeAll(async () => {
    database = await createDatabase();
    servers = await Promise.all([0, 1].map(() => new TestServer({ database }).start()));
  });
  afterAll(async () => {
    await Promise.all(servers.map((server) => server.stop()));
    await database.drop();
  });

  test('the newest run stands, whichever server hears of it', async () => {
    const sending = Array.from({ length: 60 }, (_, n) =>
      post(servers[n % 2], '/api/v1/lineage', completed('shared', (n * 37) % 60)),
    );
    await Promise.all(sending);
    await eventually(async () => {
      expect(await runSql(database.url, 'SELECT FROM pending_event')).toEqual([]);
      expect(await runSql(database.url, `SELECT FROM run WHERE status <> 'SUCCEEDED'`)).toEqual([]);
    });
    expect(await servers[0].uris('job.airflow.shared', 'upstream')).toEqual([`${PREFIX}.t59`]);
  });

  test('an event is acknowledged while the graph is being written, and outlives its server', async () => {
    // An upload that stays in its transaction, and so holds the write lock, until we let it go.
    const blocker = new Client(database.url);
    await blocker.connect();
    await blocker.query('BEGIN; LOCK TABLE observation');
    const upload = servers[1].upload('big', [
      { uri: 'a', properties: { type: 'table', name: 'a' } },
    ]);
    const waiting = `SELECT FROM pg_locks WHERE NOT granted AND relation = 'observation'::regclass`;
    await eventually(async () => expect(await runSql(database.url, waiting)).not.toEqual([]));

    expect((await post(servers[0], '/api/v1/lineage', completed('late', 1))).status).toBe(200);
    await servers[0].kill('SIGKILL');
    await blocker.end();
    await upload;
    await eventually(async () =>
      expect(await servers[1].uris('job.airflow.late', 'upstream')).toEqual([`${PREFIX}.t1`]),
    );
  });
});
