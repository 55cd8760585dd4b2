import assert from 'node:assert/strict';
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { scratchFile, scratchFolder } from '../../support/scratch';
import { runSql } from '../../support/TestDatabase';
import { askGraphql } from './askGraphql';
import { dashboard } from './reads';
import type { Subject } from './Subject';
import { meansUnderLoad, median, mediansInTurn } from './timing';

const HOME = join(__dirname, '../../../node_modules/.cache/headwater-baselines');
const requireBaseline = createRequire(join(HOME, 'index.js'));
/** The default of HEADWATER_POOL_SIZE. */
const POOL_SIZE = 10;
const CLIENTS = 16;

/** On demand and apart, since they are no dependencies of Headwater. */
export function installBaselines() {
  if (existsSync(join(HOME, 'node_modules/postgraphile'))) return;
  mkdirSync(HOME, { recursive: true });
  const install = ['install', '--prefix', HOME, 'kuzu@0.11.3', 'postgraphile@4.14.1'];
  execFileSync('npm', install, { stdio: ['ignore', 2, 2] });
}

/** In this process, with the resource-level edges alone. It is asked only for the count, not for a page. */
export async function hubByKuzu({ answers: { hub }, files }: Subject) {
  const kuzu = requireBaseline('kuzu');
  const database = new kuzu.Database(join(scratchFolder(), 'kuzu'));
  const connection = new kuzu.Connection(database);
  const run = async (query: string) => (await connection.query(query)).getAll();
  await run('CREATE NODE TABLE Resource (id INT64, uri STRING, name STRING, PRIMARY KEY (id))');
  await run('CREATE REL TABLE Feeds (FROM Resource TO Resource)');
  await run(`COPY Resource FROM '${files.kuzuNodes}'`);
  await run(`COPY Feeds FROM '${files.kuzuLineage}'`);

  const walk = `MATCH (a:Resource {id: ${hub.id}})-[e:Feeds* SHORTEST 1..30]->(b:Resource)`;
  const count = () => run(`${walk} RETURN count(*) AS total`);
  // A shortest path never returns to its start, as a walk on a cycle does.
  assert.equal((await count())[0].total, hub.downstream.total - Number(hub.isOnCycle));
  const time = await median(count);
  await connection.close();
  await database.close();
  return time;
}

/** In a process of its own, over views of Headwater's tables that give it the relationships. */
export async function dashboardByPostGraphile(url: string, subject: Subject) {
  await runSql(
    url,
    `CREATE SCHEMA views;
     CREATE VIEW views.resource AS SELECT id, uri, type, name, parent_id, observed FROM resource;
     CREATE VIEW views.link AS
       SELECT from_id, to_id FROM edge WHERE kind = 'lineage' AND closed_revision IS NULL;
     CREATE VIEW views.use AS SELECT resource_id, user_id, sum(count) AS count FROM usage GROUP BY 1, 2;
     COMMENT ON VIEW views.resource IS E'@primaryKey id
@foreignKey (parent_id) references views.resource (id)|@fieldName parent';
     COMMENT ON VIEW views.link IS
       E'@foreignKey (from_id) references views.resource (id)|@fieldName source|@foreignFieldName downstream
@foreignKey (to_id) references views.resource (id)|@fieldName target|@foreignFieldName upstream';
     COMMENT ON VIEW views.use IS
       E'@foreignKey (resource_id) references views.resource (id)|@foreignFieldName users
@foreignKey (user_id) references views.resource (id)|@fieldName user'`,
  );
  const script = `
    const { postgraphile } = require(${JSON.stringify(requireBaseline.resolve('postgraphile'))});
    const pool = { connectionString: process.argv[2], options: '-c jit=off', max: ${POOL_SIZE} };
    const server = require('node:http').createServer(postgraphile(pool, 'views', { disableQueryLog: true }));
    server.listen(0, '127.0.0.1', () => process.send(server.address().port));`;
  const child = fork(scratchFile('serve.cjs', script), [url], {
    execArgv: [],
    env: { NODE_ENV: 'production' },
  });
  try {
    const [port] = await once(child, 'message');
    const ask = () =>
      askGraphql(
        `http://127.0.0.1:${port}`,
        `{ allResources(condition: { type: "table", observed: true }, orderBy: URI_ASC, first: 100) {
          nodes { uri name parent { uri name }
            upstream(first: 100) { nodes { source { uri name } } }
            downstream(first: 100) { nodes { target { uri name } } }
            users(first: 100, orderBy: COUNT_DESC) { nodes { count user { uri name } } } } } }`,
      );
    assert.deepEqual(
      (await ask()).allResources.nodes.map((it) => [
        it.parent.uri,
        it.upstream.nodes.length,
        it.downstream.nodes.length,
        it.users.nodes.length,
      ]),
      subject.answers.dashboard,
    );
    const rivals = [await dashboard(subject), ask];
    const alone = await mediansInTurn(...rivals);
    const loaded = await meansUnderLoad(CLIENTS, ...rivals);
    return {
      dashboard: alone[0],
      postGraphile: alone[1],
      dashboardUnderLoad: loaded[0],
      postGraphileUnderLoad: loaded[1],
    };
  } finally {
    child.kill();
  }
}
