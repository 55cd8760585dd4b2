import { setTimeout } from 'node:timers/promises';
import { eventually } from '../support/eventually';
import { table } from '../support/observe';
import { runSql } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { PgBouncer, Postgres, useServices } from './Postgres';
import { countRuns, listedVersion, repeat, sendVersion, walkedVersion } from './versions';

const postgres = new Postgres();
const pgBouncer = new PgBouncer(postgres);
useServices(postgres, pgBouncer);

let server: TestServer;
afterEach(() => server.kill('SIGKILL'));

async function serve(route: Postgres | PgBouncer = postgres) {
  const created = await postgres.createDatabase();
  const database = { ...created, flags: ['--database-url', route.via(created)] };
  return (server = new TestServer({ database })).start();
}

/** Through plain SQL, through a transaction and through the Prisma client. */
const READS = [
  '/readyz',
  '/graphql?query={resource(uri:"v.root"){downstream{totalCount}}}',
  '/graphql?query={resources(eql:"has upstream(true)"){totalCount}}',
  '/graphql?query={sources{name}}',
];

async function statusOf(path: string) {
  const response = await server.fetch(path, { headers: { 'content-type': 'application/json' } });
  const { errors } = JSON.parse(await response.text());
  return errors ? `${response.status} ${errors[0].extensions.code}` : `${response.status}`;
}

test.each([
  ['a restart', 'SIGINT', postgres],
  ['a crash', 'SIGQUIT', postgres],
  ['a crash, behind PgBouncer,', 'SIGQUIT', pgBouncer],
] as const)('%s of Postgres under load: 503, then recovery', async (_, signal, route) => {
  await serve(route);
  const [reads, writes] = [new Set(), new Set()];
  let [sent, acknowledged] = [0, 0];
  const load = [
    ...READS.map((path) => repeat(async () => setTimeout(20, reads.add(await statusOf(path))))),
    repeat(async () => {
      const status = await sendVersion(server, ++sent);
      if (status === 200) acknowledged = sent;
      writes.add(status);
    }),
  ];
  await eventually(async () => expect(acknowledged).toBeGreaterThan(1));

  await postgres.stop(signal);
  for (const status of await Promise.all(READS.map(statusOf))) {
    expect(status).toBe('503 UNAVAILABLE');
  }
  await eventually(async () => expect(writes).toContain(503));
  const before = acknowledged;
  await postgres.start();
  await eventually(async () => expect(acknowledged).toBeGreaterThan(before));
  await Promise.all(load.map((stop) => stop()));

  expect(reads).toEqual(new Set(['200', '503 UNAVAILABLE']));
  expect(writes).toEqual(new Set([200, 503]));
  expect([await listedVersion(server), await walkedVersion(server)]).toEqual([sent, sent]);
  // Spares the wait for the lease, which the kills have tested.
  await runSql(server.database.url, 'UPDATE run SET leased_until = now(); DELETE FROM run_renewal');
  await eventually(async () => expect(await countRuns(server, 'RUNNING')).toBe(0));
});

test('a run whose staged batches a crash lost does not land in part', async () => {
  await serve();
  const { id } = (await server.query('mutation { openRun(source: "s") { id } }')).openRun;
  const add =
    'mutation ($id: ID!, $records: [JSON]!) { addToRun(id: $id, records: $records) { id } }';
  await server.query(add, { id, records: [table('first')] });
  await postgres.stop('SIGQUIT');
  await postgres.start();
  await eventually(() => server.query(add, { id, records: [table('second')] }));

  const refusal = await server.refusal(`mutation { finishRun(id: ${id}) { id } }`);
  expect(refusal.message).toBe('Postgres restarted and lost part of the upload. Send it again.');
  expect(await server.resource('second', 'uri')).toBeNull();
});

test('a database put back under a running server is walked as it now is', async () => {
  await serve();
  const name = new URL(server.database.url).pathname.slice(1);
  await server.upload('s', [table('kept', 'root')]);
  await server.kill();
  await runSql(postgres.url, `CREATE DATABASE earlier TEMPLATE ${name}`);
  await server.start();
  await server.upload('s', [table('undone', 'root')]);
  expect(await server.uris('root', 'downstream')).toEqual(['kept', 'undone']);

  // While this server sees nothing, another takes the earlier copy past its revision number.
  server.process.child.kill('SIGSTOP');
  await server.database.drop();
  await runSql(postgres.url, `ALTER DATABASE earlier RENAME TO ${name}`);
  const other = await new TestServer({ database: server.database }).start();
  try {
    await other.upload('s', [table('unrelated')]);
    await other.upload('s', [table('later', 'root')]);
  } finally {
    await other.stop();
  }
  server.process.child.kill('SIGCONT');

  await eventually(async () => expect(await statusOf('/readyz')).toBe('200'));
  expect(await server.uris('root', 'downstream')).toEqual(['kept', 'later']);
});
