import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { eventually } from '../support/eventually';
import { createEmbeddedDatabase, runSql } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { Postgres, useServices } from './Postgres';
import { countRuns, listedVersion, repeat, sendVersion, views, walkedVersion } from './versions';

/** A fifth of them fall on the embedded database. */
const KILLS = Number(process.env.KILLS ?? 20);
const EMBEDDED_KILLS = Math.round(KILLS / 5);
jest.setTimeout(15_000 * KILLS);

const postgres = new Postgres();
useServices(postgres);

const servers: TestServer[] = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.kill('SIGKILL'))));

async function serve(database) {
  servers.push(new TestServer({ database }));
  return servers.at(-1).start();
}

test(`${KILLS - EMBEDDED_KILLS} kills on a Postgres server, with another server reading throughout`, async () => {
  const database = await postgres.createDatabase();
  const [victim, reader] = await Promise.all([serve(database), serve(database)]);
  expect(await sendVersion(victim, 0, views(0))).toBe(200);

  const seen = [];
  const stopReading = repeat(async () => {
    seen.push(await listedVersion(reader, views), await walkedVersion(reader));
    await setTimeout(200);
  });
  const { beforeInference } = await killRepeatedly(victim, KILLS - EMBEDDED_KILLS);
  await stopReading();

  expect(beforeInference).toBeGreaterThan(0);
  expect(await countRuns(victim, 'FAILED')).toBeGreaterThan(0);
  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  await eventually(async () =>
    expect(await runSql(database.url, 'SELECT id FROM staged_batch')).toEqual([]),
  );
});

test(`${EMBEDDED_KILLS} kills on the embedded database`, async () => {
  const victim = await serve(await createEmbeddedDatabase());
  expect(await sendVersion(victim, 0, views(0))).toBe(200);
  await killRepeatedly(victim, EMBEDDED_KILLS);
});

/**
 * Kills take turns between two aims. One falls at a random point of its own slice of the time up to
 * the commit, so that every stage is hit. The other waits for the commit to show, and then falls
 * while the run's SQL is analysed, before the answer.
 */
async function killRepeatedly(server: TestServer, kills: number) {
  const offsets = fc.sample(fc.noBias(fc.nat(99)), { seed: 20_261_225, numRuns: kills });
  const counts = { beforeCommit: 0, afterCommit: 0, beforeInference: 0, afterAnswer: 0 };
  let [shown, landed, untilCommit] = [0, 1, 0];
  for (const [slice, offset] of offsets.entries()) {
    const sent = slice + 1;
    const startedAt = performance.now();
    const answer = sendVersion(server, sent, views(sent));
    if (slice % 2 === 0) {
      await untilShown(server, sent);
      untilCommit = performance.now() - startedAt;
      // Every other one falls at once, and the rest up to half a second later.
      if (slice % 4 === 2) await setTimeout(5 * offset);
    } else {
      await setTimeout((untilCommit * (slice - 1 + offset / 50)) / kills);
    }
    await server.kill('SIGKILL');
    const acknowledged = (await answer) === 200;
    const { url } = server.database;
    const queued = url ? await runSql(url, 'SELECT FROM pending_analysis') : [];
    await server.start();

    const found = await listedVersion(server, views);
    expect(acknowledged || slice % 2 === 0 ? [sent] : [shown, sent]).toContain(found);
    expect(await walkedVersion(server)).toBe(found);
    await eventually(() => expectInferred(server, found));
    shown = found;
    if (found === sent) landed++;
    expect(await countRuns(server, 'SUCCEEDED')).toBe(landed);
    counts[acknowledged ? 'afterAnswer' : found === sent ? 'afterCommit' : 'beforeCommit']++;
    if (queued.length > 0) counts.beforeInference++;
  }
  process.stdout.write(`${kills} kills: ${JSON.stringify(counts)}\n`);
  expect(counts.beforeCommit).toBeGreaterThan(0);
  expect(counts.afterCommit).toBeGreaterThan(0);
  await eventually(async () => expect(await countRuns(server, 'RUNNING')).toBe(0), 40);
  return counts;
}

async function untilShown(server: TestServer, n: number) {
  while (!(await server.resource(`v.hub${n}`, 'uri'))) await setTimeout(10);
}

async function expectInferred(server: TestServer, n: number) {
  const { resource } = await server.query(
    `{ resource(uri: "v.db.raw.input${n}") { downstream { totalCount } } }`,
  );
  expect(resource.downstream.totalCount).toBe(views(n).length - 1);
}
