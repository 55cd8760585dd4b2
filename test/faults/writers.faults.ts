import fc from 'fast-check';
import { GraphModel } from '../support/GraphModel';
import { applyToModel, applyToServer, randomStep } from '../support/randomSteps';
import { readGraph } from '../support/readGraph';
import { runSql } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { PgBouncer, Postgres, useServices } from './Postgres';

const postgres = new Postgres();
const pgBouncer = new PgBouncer(postgres);
useServices(postgres, pgBouncer);

let servers: TestServer[] = [];
afterEach(() => Promise.all(servers.map((server) => server.kill('SIGKILL'))));

const URIS = [...'abcdefghijkl'].map((letter) => `shared.${letter}`);

test.each([
  ['directly', postgres],
  ['through PgBouncer', pgBouncer],
])('8 writers on 2 servers that reach Postgres %s', async (_, route) => {
  const created = await postgres.createDatabase();
  const database = { ...created, flags: ['--database-url', route.via(created)] };
  servers = [new TestServer({ database }), new TestServer({ database })];
  await Promise.all(servers.map((server) => server.start()));

  // Each has a source of its own, so the model's result is the same however they interleave.
  const model = new GraphModel();
  const write = async (writer: number) => {
    const steps = fc.sample(randomStep([`writer${writer}`], URIS), { seed: writer, numRuns: 15 });
    for (const [turn, step] of steps.entries()) {
      const run = await applyToServer(servers[(writer + turn) % 2], step);
      if (run) expect(run.status).toBe('SUCCEEDED');
      applyToModel(model, step);
    }
  };
  await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map(write));

  for (const server of servers) expect(await readGraph(server, URIS)).toEqual(model.graph(URIS));
  expect(postgres.log).not.toMatch(/deadlock/);
  expect(await runSql(created.url, 'SELECT id FROM staged_batch')).toEqual([]);
});
