import { cpus, totalmem } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Postgres } from '../../faults/Postgres';
import globalSetup from '../../support/globalSetup';
import globalTeardown from '../../support/globalTeardown';
import { scratchFolder } from '../../support/scratch';
import { createServerDatabase, runSql } from '../../support/TestDatabase';
import type { TestDatabase } from '../../support/TestDatabase';
import { TestServer } from '../../support/TestServer';
import { measureFirstEvents, measureUploadsBesideViews } from './contention';
import { generateGraph } from './generateGraph';
import { printContention, printTables } from './printTables';
import { dashboardByPostGraphile, hubByKuzu, installBaselines } from './programBaselines';
import { handWrittenEql, plainSql } from './sqlBaselines';
import { Subject } from './Subject';
import { median } from './timing';
import { writeFiles } from './writeFiles';

const { values: flags } = parseArgs({
  options: {
    scale: { type: 'string', default: '1' },
    'database-url': { type: 'string' },
    // Measures only small writes beside other work.
    contention: { type: 'boolean' },
    // The dist/cli/main.js of another build.
    bin: { type: 'string' },
  },
});
const SETTINGS = ['shared_buffers=2GB', 'max_wal_size=8GB'];

void main(Number(flags.scale));

async function main(scale: number) {
  globalSetup();
  if (!flags.contention) installBaselines();
  const own = flags['database-url'] ? undefined : await new Postgres(undefined, SETTINGS).start();
  const url = flags['database-url'] ?? own.url;
  try {
    const [{ server_version }] = await runSql(url, 'SHOW server_version');
    const machine = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
    console.log(`${machine}, Node ${process.version}, Postgres ${server_version}\n`);
    if (!flags.contention) await measureGraphs(url, scale);
    console.error('Measuring small writes beside other work');
    printContention({
      ...(await withServer(await createServerDatabase(url), measureUploadsBesideViews)),
      ...(await withServer(await createServerDatabase(url), measureFirstEvents)),
    });
  } finally {
    await own?.remove();
    globalTeardown();
  }
}

async function measureGraphs(url: string, scale: number) {
  // Empty, since another build cannot open a directory that this one has prepared.
  const folder = { flags: ['--data-dir', scratchFolder()], drop: async () => {} };
  const embedded = await onServer(folder, scale / 10, measure);
  const tenth = await onServer(await createServerDatabase(url), scale / 10, measure);
  const full = await onServer(await createServerDatabase(url), scale, async (subject) => ({
    ...(await measure(subject)),
    baselines: await measureBaselines(url, subject),
  }));
  printTables(full, tenth, embedded);
}

async function onServer<Result>(
  database: TestDatabase,
  scale: number,
  work: (it: Subject) => Promise<Result>,
) {
  console.error(
    `Measuring at scale ${scale} on ${database.url ? 'Postgres' : 'the embedded database'}`,
  );
  const graph = generateGraph(scale);
  return withServer(database, async (server) =>
    work(new Subject(server, graph, await writeFiles(graph))),
  );
}

async function withServer<Result>(
  database: TestDatabase,
  work: (it: TestServer) => Promise<Result>,
) {
  const server = new TestServer({ database, bin: flags.bin, env: { HEADWATER_LOG_LEVEL: 'warn' } });
  try {
    return await work(await server.start());
  } finally {
    await server.stop();
    await database.drop();
  }
}

async function measure(subject: Subject) {
  const { graph, files, server } = subject;
  const uploads = await subject.firstUpload();
  const sameSnapshot = await subject.sameUpload('&snapshot');
  const sameUpload = await subject.sameUpload('');
  await subject.upload('usage', files.usage, '', { created: graph.usage.length });
  await settle(server.database);
  const figures = {
    ...uploads,
    sameSnapshot,
    sameUpload,
    hub: await median(await subject.prepareHub()),
    dashboard: await median(await subject.prepareDashboard()),
    counts: await median(await subject.prepareCounts()),
    eql: await median(await subject.prepareEql()),
    search: await median(await subject.prepareSearch()),
    smallWalk: await median(await subject.prepareSmallWalk()),
    deepPage: await median(await subject.prepareDeepPage()),
    oneChange: await median(subject.prepareOneChange()),
    megabytes: subject.peakMegabytes(),
  };
  console.error(figures);
  return { ...figures, graph: describe(subject) };
}

async function measureBaselines(url: string, subject: Subject) {
  console.error('Measuring the baselines');
  const own = subject.server.database.url;
  const plain = await createServerDatabase(url);
  const figures = {
    eql: await handWrittenEql(own, subject),
    ...(await dashboardByPostGraphile(own, subject)),
    kuzu: await hubByKuzu(subject),
    ...(await plainSql(plain.url, subject).finally(plain.drop)),
  };
  console.error(figures);
  return figures;
}

/** So that autovacuum, a checkpoint or the loading of the index does not fall into one figure. */
async function settle({ url }: TestDatabase) {
  if (url) for (const statement of ['VACUUM ANALYZE', 'CHECKPOINT']) await runSql(url, statement);
  await setTimeout(6_000);
}

function describe({ graph: { nodes, usage, hub, downstream } }: Subject) {
  const edges = (ofColumns: boolean) =>
    nodes.reduce(
      (sum, it) => sum + ((it.type === 'column') === ofColumns ? (it.upstream?.length ?? 0) : 0),
      0,
    );
  const [resources, lineage, fields, uses, reach] = [
    nodes.length,
    edges(false),
    edges(true),
    usage.length,
    downstream(hub).size,
  ].map((it) => it.toLocaleString('en'));
  return `${resources} resources, ${lineage} resource-level edges, ${fields} column edges and ${uses} usage records. The hub reaches ${reach} resources.`;
}
