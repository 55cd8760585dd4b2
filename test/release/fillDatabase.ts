import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fillGraph } from '../db/fillGraph';
import { event } from '../ingest/openlineage/events';
import { createKey } from '../server/access/createKey';
import { column, observe, table } from '../support/observe';
import { runSql, type TestDatabase } from '../support/TestDatabase';
import { TestServer } from '../support/TestServer';
import { fillLists, readNextPages } from './cursors';
import { DATABRICKS_ENV, ORDERS, view } from './inputs';
import { readAnswers, WAITING } from './readAnswers';
import { binOf, runCommand } from './releases';

export const SCOPED = ['east', 'west'].map((scope) => ({
  ...observe(`regions.${scope}`, 'table', {
    container_chain: [
      {
        uri: 'regions',
        name: 'Regions',
        native_type: 'schema',
        normalized_type: 'database_schema',
      },
    ],
  }),
  scope,
}));

/** Has a release store some of everything. Returns its answers, and what it handed out. */
export async function fillDatabase(release: string, database: TestDatabase, commands: string[][]) {
  const server = new TestServer({ bin: binOf(release), database, flags: ['--demo'] });
  try {
    await server.start();
    const keys = await createKeys(server);
    const moments = [await fillGraph(server)];
    const before = [...ORDERS, view('db.s.taxed', 'select id from older')];
    moments.push((await server.upload('db', before)).finishedAt);
    for (const args of commands) {
      expect(await runCommand(release, args, server, DATABRICKS_ENV)).toMatchObject({ code: 0 });
    }
    const scoped = await server.upload('regions', SCOPED, { snapshot: true });
    expect(scoped.problems).toEqual([]);
    await server.upload('rival', [observe('orders', 'table', { description: 'Weaker claim' })]);
    await server.upload('db', [table('never'), { uri: 'bad' }], { dryRun: true, snapshot: true });
    await server.upload('db', [], { snapshot: true });
    await server.upload('deleted', [table('short_lived', 'orders')]);
    await server.deleteSource('deleted');
    const listedRunId = await fillLists(server);
    await postEvent(server, waitingEvent('START', 1, { inputs: [waitingFile('in')] }), WAITING);
    const answers = await readAnswers(server, release, moments);
    const nextPages = await readNextPages(server, listedRunId);
    await server.kill();
    return {
      keys,
      moments,
      answers,
      nextPages,
      ...(await leaveWork(release, database, keys.admin)),
    };
  } finally {
    await server.stop();
  }
}

async function createKeys(server: TestServer) {
  const admin = (server.token = (await createKey(server, 'role: ADMIN')).secret);
  const reader = await createKey(server, 'role: READER, expiresAt: "2100-01-01T00:00:00Z"');
  const writer = await createKey(server, 'role: WRITER, name: "etl", sources: ["own"]');
  const revoked = await createKey(server, 'role: ADMIN');
  await server.query(`mutation { revokeKey(id: "${revoked.id}") { id } }`);
  return { admin, reader: reader.secret, writer: writer.secret, revoked: revoked.secret };
}

const waitingFile = (name: string) => ({ namespace: `s3://${WAITING}`, name });

/** Shares no container with the other events, whose answers must stay as they are. */
function waitingEvent(type: string, minute: number, datasets: object) {
  return { ...event(type, 'one', minute), job: { namespace: WAITING, name: 'copy' }, ...datasets };
}

const QUEUES = ['pending_event', 'pending_analysis'];

/**
 * Leaves an event, a view's SQL, an open run and a signed URL for the next server. A server empties
 * its queues at once, so meanwhile a trigger refuses to let anything leave them.
 */
async function leaveWork(release: string, database: TestDatabase, admin: string) {
  const triggers = QUEUES.map(
    (queue) =>
      `CREATE TRIGGER hold BEFORE DELETE ON ${queue} FOR EACH ROW EXECUTE FUNCTION hold();`,
  );
  await runOn(release, database, [
    `CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'held'; END $$`,
    ...triggers,
  ]);
  const server = new TestServer({ bin: binOf(release), database });
  server.token = admin;
  let openRunId: string, uploadPath: string;
  try {
    await server.start();
    await postEvent(
      server,
      waitingEvent('COMPLETE', 2, { outputs: [waitingFile('out')] }),
      WAITING,
    );
    const base = 'waiting.s.base';
    const records = [table(base), column(base, 'a'), view('waiting.s.view', 'select a from base')];
    const body = records.map((it) => JSON.stringify(it)).join('\n');
    await server.fetch(`/v1/sources/${WAITING}_sql/runs`, { method: 'POST', body });

    openRunId = (await server.query(`mutation { openRun(source: "${WAITING}_run") { id } }`))
      .openRun.id;
    await server.query(
      'mutation ($id: ID!, $it: [JSON]!) { addToRun(id: $id, records: $it) { id } }',
      {
        id: openRunId,
        it: [table('waiting.staged')],
      },
    );
    const prepare = `/accounts/1/integrations/${WAITING}_url/prepare-upload`;
    const { upload } = await (await server.fetch(prepare, { method: 'POST', body: '{}' })).json();
    uploadPath = new URL(upload.url).pathname;
  } finally {
    await server.stop();
  }
  const emptyTables = await runOn(release, database, [
    'DROP FUNCTION hold CASCADE',
    `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()
       AND query_to_xml(format('SELECT 1 AS n FROM %I LIMIT 1', tablename), false, true, '')::text = ''`,
  ]);
  return { openRunId, uploadPath, emptyTables };
}

export async function postEvent(server: TestServer, body: object, source = 'openlineage') {
  const request = { method: 'POST', body: JSON.stringify(body) };
  expect((await server.fetch(`/api/v1/lineage?source=${source}`, request)).status).toBe(200);
}

/** Returns the last statement's rows. An embedded database is opened by the release's own PGlite. */
async function runOn(release: string, { url, flags }: TestDatabase, statements: string[]) {
  if (!url) {
    const args = [join(__dirname, 'runEmbedded.mjs'), release, flags[1], ...statements];
    return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  }
  let rows;
  for (const statement of statements) rows = await runSql(url, statement);
  return rows;
}
