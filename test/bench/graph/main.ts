import assert from 'node:assert/strict';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { Postgres } from '../../faults/Postgres';
import globalSetup from '../../support/globalSetup';
import globalTeardown from '../../support/globalTeardown';
import { scratchFolder } from '../../support/scratch';
import { createServerDatabase, runSql } from '../../support/TestDatabase';
import type { TestDatabase } from '../../support/TestDatabase';
import { TestServer } from '../../support/TestServer';
import { measureFirstEvents, measureUploadsBesideViews } from './contention';
import {
  allBaselines,
  type Baselines,
  copyAndCte,
  type Figures,
  measure,
  mediansOf,
} from './measure';
import { type Dataset, prepareDataset } from './prepareDataset';
import { printAlone, printContention, printTables } from './printTables';
import { installBaselines } from './programBaselines';
import { Subject } from './Subject';

const { values: flags } = parseArgs({
  options: {
    scale: { type: 'string', default: '1' },
    // Repeats all but the graph at a tenth of its size, and reports each figure's median.
    runs: { type: 'string', default: '1' },
    // Measures only the graph at its full size on Postgres, with COPY and the hub's CTE.
    alone: { type: 'boolean' },
    'database-url': { type: 'string' },
    // Measures only small writes beside other work.
    contention: { type: 'boolean' },
    // The dist/cli/main.js of another build.
    bin: { type: 'string' },
  },
});
const SETTINGS = ['shared_buffers=2GB', 'max_wal_size=8GB'];

const [scale, runs] = [Number(flags.scale), Number(flags.runs)];
assert.ok(Number.isInteger(runs) && runs > 0, '--runs takes a whole number from 1.');
assert.ok(!(flags.alone && flags.contention), 'Give --alone or --contention, not both.');

void main();

async function main() {
  globalSetup();
  if (!flags.contention && !flags.alone) installBaselines();
  const own = flags['database-url'] ? undefined : await new Postgres(undefined, SETTINGS).start();
  const url = flags['database-url'] ?? own.url;
  try {
    const [{ server_version }] = await runSql(url, 'SHOW server_version');
    const machine = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
    console.log(`${machine}, Node ${process.version}, Postgres ${server_version}\n`);
    if (flags.alone) return printAlone(await measureFullSize(url, copyAndCte(url)));
    if (!flags.contention) await measureGraphs(url);
    printContention(await mediansOfRuns(() => measureContention(url)));
  } finally {
    await own?.remove();
    globalTeardown();
  }
}

async function measureGraphs(url: string) {
  const small = await prepareDataset(scale / 10);
  // Empty, since another build cannot open a directory that this one has prepared.
  const folder = { flags: ['--data-dir', scratchFolder()], drop: async () => {} };
  const embedded = await measureOn(folder, small);
  const tenth = await measureOn(await createServerDatabase(url), small);
  printTables(await measureFullSize(url, allBaselines(url)), tenth, embedded);
}

async function measureFullSize(url: string, baselines: Baselines) {
  const dataset = await prepareDataset(scale);
  const figures = await mediansOfRuns(async () =>
    measureOn(await createServerDatabase(url), dataset, baselines),
  );
  console.log(`${dataset.answers.summary}\n`);
  if (runs > 1) console.log(`Each figure at this size is the median of ${runs} runs.\n`);
  return figures;
}

async function measureContention(url: string) {
  console.error('Measuring small writes beside other work');
  return {
    ...(await withServer(await createServerDatabase(url), measureUploadsBesideViews)),
    ...(await withServer(await createServerDatabase(url), measureFirstEvents)),
  };
}

async function mediansOfRuns(run: () => Promise<Figures>) {
  const results: Figures[] = [];
  while (results.length < runs) results.push(await run());
  return mediansOf(results);
}

function measureOn(database: TestDatabase, dataset: Dataset, baselines?: Baselines) {
  console.error(
    `Measuring at scale ${dataset.scale} on ${database.url ? 'Postgres' : 'the embedded database'}`,
  );
  return withServer(database, (server) => measure(new Subject(server, dataset), baselines));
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
