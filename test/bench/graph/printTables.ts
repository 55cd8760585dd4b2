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

const CONTENTION = {
  tableInDryRun: 'Upload of one table during a dry run of 600 views',
  viewInDryRun: 'Upload of one view during a dry run of 600 views',
  tableInTrickle: 'Upload of one table beside a trickle of views',
  viewInTrickle: 'Upload of one view beside a trickle of views',
  eventAmongMany: "A new OpenLineage job's first event, among 10,000 jobs",
};

const COMPARISON = ['Work', 'Headwater', 'Baseline', 'Its time', 'Headwater is', 'Target'];

/** As Markdown, for docs/performance.md. */
export function printTables(full, tenth, embedded) {
  const { baselines } = full;
  full.dashboard = baselines.dashboard;
  const against = comparing(full);
  const smaller = 'At a tenth of the size';
  console.log(`${full.graph}\n`);
  printTable([
    COMPARISON,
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

export function printContention(figures) {
  const against = comparing(figures);
  printTable([
    COMPARISON,
    against('tableInDryRun', 'When idle', figures.idleTable, 2),
    against('viewInDryRun', 'When idle', figures.idleView, 2),
    against('tableInTrickle', 'When idle', figures.idleTable, 2),
    against('viewInTrickle', 'When idle', figures.idleView, 2),
    against('eventAmongMany', 'Among 100 jobs', figures.eventAmongFew, 2),
  ]);
}

/** Returns a function that makes the row of one figure against its baseline. */
function comparing(figures) {
  return (work: string, name: string, baseline: number, atMost: number) => {
    const ratio = figures[work] / baseline;
    const say = (it: number) =>
      it < 1 ? `${+(1 / it).toFixed(1)} times faster` : `${+it.toFixed(1)} times as long`;
    const target = atMost === 1 ? 'no slower' : atMost < 1 ? say(atMost) : `within ${atMost} times`;
    return [
      WORK[work] ?? CONTENTION[work],
      time(figures[work]),
      name,
      time(baseline),
      Math.abs(ratio - 1) < 0.05 ? 'level' : say(ratio),
      `${target}: ${ratio <= atMost ? 'met' : 'MISSED'}`,
    ];
  };
}

function printTable([head, ...rows]: string[][]) {
  for (const row of [head, head.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}
