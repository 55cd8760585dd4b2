import { join } from 'node:path';
import { fillGraph, readEverything } from '../db/fillGraph';
import { createKey } from '../server/access/createKey';
import { headwater } from '../support/headwater';
import { scratchFolder } from '../support/scratch';
import { createEmbeddedDatabase, runSql } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { PgBouncer, Postgres, useServices } from './Postgres';
import { listedVersion, repeat, sendVersion, walkedVersion } from './versions';

const postgres = new Postgres();
const pgBouncer = new PgBouncer(postgres);
useServices(postgres, pgBouncer);

const servers: TestServer[] = [];
afterEach(() => Promise.all(servers.splice(0).map((server) => server.kill('SIGKILL'))));

function serve(database) {
  servers.push(new TestServer({ database }));
  return servers.at(-1).start();
}

async function succeed(command: ReturnType<typeof headwater>) {
  const { code, stderr } = await command;
  expect(code === 0 || stderr).toBe(true);
}

test('the embedded database, backed up and restored on a server, answers the same', async () => {
  const file = join(scratchFolder(), 'graph.backup');
  const embedded = await serve(await createEmbeddedDatabase());
  embedded.token = (await createKey(embedded, 'role: ADMIN')).secret;
  const moment = await fillGraph(embedded);
  const answers = await readEverything(embedded, moment);
  await embedded.kill();
  await succeed(headwater(['backup', file, ...embedded.database.flags]));

  const database = await postgres.createDatabase();
  const name = new URL(database.url).pathname.slice(1);
  await runSql(database.url, `ALTER DATABASE ${name} SET timezone = 'Asia/Kolkata'`);
  await succeed(headwater(['restore', file, '--database-url', pgBouncer.via(database)]));
  const moved = await serve(database);
  expect((await moved.refusal('{ sources { name } }')).code).toBe('UNAUTHENTICATED');
  moved.token = embedded.token;
  expect(await readEverything(moved, moment)).toEqual(answers);
});

test('a backup made during uploads holds whole runs, and other servers follow its restore', async () => {
  const file = join(scratchFolder(), 'graph.backup');
  const database = await postgres.createDatabase();
  const [one, other] = await Promise.all([serve(database), serve(database)]);
  let sent = 0;
  await sendVersion(one, sent);
  const stopWriting = repeat(() => sendVersion(one, ++sent));
  await succeed(other.cli(['backup', file]));
  await stopWriting();
  await sendVersion(one, ++sent);
  expect(await walkedVersion(other)).toBe(sent);

  const stopReading = repeat(() => listedVersion(other));
  await succeed(one.cli(['restore', file, '--force']));
  await stopReading();
  const restored = await listedVersion(other);
  expect(restored).toBeLessThan(sent);
  expect([await walkedVersion(one), await walkedVersion(other)]).toEqual([restored, restored]);
});
