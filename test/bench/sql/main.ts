/** TPC-DS statements a second, on one worker, beside Python sqlglot. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { SqlAnalyzer } from '../../../src/sql/SqlAnalyzer';

const ROUNDS = 15;
const GOAL = 5;

const USAGE = `Set HEADWATER_CORPUS to the folder of the public test material, and
HEADWATER_BENCH_PYTHON to a Python that has sqlglot. To get one:

  micromamba create -y -p /tmp/sqlglot -c conda-forge python sqlglot
  export HEADWATER_BENCH_PYTHON=/tmp/sqlglot/bin/python`;

async function main() {
  const { HEADWATER_CORPUS: corpus, HEADWATER_BENCH_PYTHON: python } = process.env;
  if (!corpus || !python) throw new Error(USAGE);
  const lines = readFileSync(join(corpus, 'sql/tpcds.jsonl'), 'utf8').trim().split('\n');
  const cases = lines.map((line) => JSON.parse(line));

  const ours = await timeHeadwater(cases);
  const script = join(__dirname, 'sqlglot_lineage.py');
  const theirs = JSON.parse(
    execFileSync(python, [script, String(ROUNDS)], {
      input: JSON.stringify(cases),
      encoding: 'utf8',
    }),
  );

  const median = (seconds) => seconds.toSorted((a, b) => a - b)[ROUNDS >> 1];
  const row = (seconds) => ({
    'first round': Math.round(cases.length / seconds[0]),
    'median round': Math.round(cases.length / median(seconds)),
    'best round': Math.round(cases.length / Math.min(...seconds)),
  });
  const ratio = median(theirs.seconds) / median(ours);
  console.log(`Statements a second, ${ROUNDS} rounds of ${cases.length}, on ${cpus()[0].model}`);
  console.table({ Headwater: row(ours), [`sqlglot ${theirs.version}`]: row(theirs.seconds) });
  console.log(`Headwater is ${ratio.toFixed(1)} times as fast. The goal is ${GOAL}.`);
  if (ratio < GOAL) process.exitCode = 1;
}

/** One request at a time, with the trip to the worker and back, but not the worker's start. */
async function timeHeadwater(cases) {
  const requests = cases.map((it) => ({
    sql: it.sql,
    dialect: it.dialect,
    defaultDatabase: it.default_database,
    defaultSchema: it.default_schema,
    schemas: Object.entries(it.schemas).map(([name, columns]) => ({
      name: name.split('.'),
      columns,
    })),
  }));
  const analyzer = new SqlAnalyzer({ workers: 1 });
  await analyzer.analyze({ sql: 'select 1', dialect: 'generic' });
  const seconds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    for (const request of requests) {
      const [{ problems }] = await analyzer.analyze(request);
      if (problems.length > 0) throw new Error(`${problems[0].message}\n${request.sql}`);
    }
    seconds.push((performance.now() - start) / 1000);
  }
  await analyzer.close();
  return seconds;
}

main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
