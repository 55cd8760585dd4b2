import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { eventually } from '../support/eventually';
import { createEmbeddedDatabase, runSql } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { Postgres, useServices } from './Postgres';
import { countRuns, listedVersion, repeat, sendVersion, walkedVersion } from './versions';

const postgres = new Postgres();
useServices(postgres);

const servers: TestServer[] = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.kill('SIGKILL'))));

async function serve(database) {
  servers.push(new TestServer({ database }));
  return servers.at(-1).start();
}

test('16 kills on a Postgres server, with another server reading throughout', async () => {
  const database = await postgres.createDatabase();
  const [victim, reader] = await Promise.all([serve(database), serve(database)]);
  expect(await sendVersion(victim, 0)).toBe(200);

  const seen = [];
  const stopReading = repeat(async () => {
    seen.push(await listedVersion(reader), await walkedVersion(reader));
    await setTimeout(50);
  });
  await killRepeatedly(victim, 16);
  await stopReading();

  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  await eventually(async () =>
    expect(await runSql(database.url, 'SELECT id FROM staged_batch')).toEqual([]),
  );
});

test('4 kills on the embedded database', async () => {
  const victim = await serve(await createEmbeddedDatabase());
  expect(await sendVersion(victim, 0)).toBe(200);
  await killRepeatedly(victim, 4);
});

/** Each kill falls at a random point of its own slice of a run, so that every stage is hit. */
async function killRepeatedly(server: TestServer, kills: number) {
  const offsets = fc.sample(fc.noBias(fc.nat(99)), { seed: 20_261_225, numRuns: kills });
  let [sent, landed] = [0, 1];
  for (const [slice, offset] of offsets.entries()) {
    const startedAt = performance.now();
    expect(await sendVersion(server, ++sent)).toBe(200);
    const duration = performance.now() - startedAt;

    const answer = sendVersion(server, ++sent);
    await setTimeout((duration * (slice + offset / 100)) / kills);
    await server.kill('SIGKILL');
    const acknowledged = (await answer) === 200;
    await server.start();

    const found = await listedVersion(server);
    expect(acknowledged ? [sent] : [sent - 1, sent]).toContain(found);
    expect(await walkedVersion(server)).toBe(found);
    landed += found === sent ? 2 : 1;
    expect(await countRuns(server, 'SUCCEEDED')).toBe(landed);
  }
  await eventually(async () => expect(await countRuns(server, 'RUNNING')).toBe(0), 40);
  expect(await countRuns(server, 'FAILED')).toBeGreaterThan(0);
}
