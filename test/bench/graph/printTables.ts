const time = (ms: number) =>
  ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;

const WORK = {
  hub: "Count and first page of the hub's downstream",
  dashboard: 'Dashboard query over 100 tables',
  counts: 'Transitive downstream counts of 100 tables',
  eql: 'EQL with nested relationship tests',
  search: 'Search for a misspelt name',
  smallWalk: 'One small walk',
  deepPage: 'One page deep in a listing',
  oneChange: 'One changed observation',
  firstUpload: 'First upload',
  sameSnapshot: 'The same upload again, as a snapshot',
  sameUpload: 'The same upload again, not as a snapshot',
  idleRead: 'Small read when idle, p95',
  busyRead: 'Small read during the first upload, p95',
};

/** As Markdown, for docs/performance.md. */
export function printTables(full, tenth, embedded) {
  const { baselines } = full;
  full.dashboard = baselines.dashboard;
  const against = (work: string, name: string, baseline: number, atMost: number) => {
    const ratio = full[work] / baseline;
    const say = (it: number) =>
      it < 1 ? `${+(1 / it).toFixed(1)} times faster` : `${+it.toFixed(1)} times as long`;
    const target = atMost === 1 ? 'no slower' : atMost < 1 ? say(atMost) : `within ${atMost} times`;
    return [
      WORK[work],
      time(full[work]),
      name,
      time(baseline),
      Math.abs(ratio - 1) < 0.05 ? 'level' : say(ratio),
      `${target}: ${ratio <= atMost ? 'met' : 'MISSED'}`,
    ];
  };
  const smaller = 'At a tenth of the size';
  console.log(`${full.graph}\n`);
  printTable([
    ['Work', 'Headwater', 'Baseline', 'Its time', 'Headwater is', 'Target'],
    against('hub', 'Recursive CTE carrying depth', baselines.hub, 1 / 20),
    against('hub', 'Kuzu 0.11.3 in process, count only', baselines.kuzu, 1),
    against('dashboard', 'PostGraphile 4.14.1', baselines.postGraphile, 1),
    against('counts', 'A recursive CTE of ids for each', baselines.counts, 1 / 10),
    against('eql', 'SQL written for it', baselines.eql, 1.5),
    against('firstUpload', 'COPY into two indexed tables', baselines.copy, 5),
    against('firstUpload', 'Ten times that of a tenth', tenth.firstUpload * 10, 1.5),
    against('sameSnapshot', 'The first upload', full.firstUpload, 1 / 2),
    against('sameUpload', 'The first upload', full.firstUpload, 1 / 2),
    against('oneChange', smaller, tenth.oneChange, 2),
    against('smallWalk', smaller, tenth.smallWalk, 2),
    against('deepPage', smaller, tenth.deepPage, 2),
    against('busyRead', 'When idle', full.idleRead, 5),
  ]);
  const runs = [full, tenth, embedded];
  printTable([
    ['Work', 'Postgres', 'Postgres, a tenth', 'Embedded, a tenth'],
    ...Object.entries(WORK).map(([key, work]) => [work, ...runs.map((it) => time(it[key]))]),
    ["The server's peak memory", ...runs.map((it) => `${Math.round(it.megabytes)} MB`)],
  ]);
}

function printTable([head, ...rows]: string[][]) {
  for (const row of [head, head.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}
