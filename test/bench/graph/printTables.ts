const time = (ms: number) =>
  ms === Infinity
    ? 'refused'
    : ms >= 1000
      ? `${(ms / 1000).toFixed(1)} s`
      : `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;
const memory = (megabytes: number) => `${Math.round(megabytes)} MB`;

const WORK = {
  hub: "Count and first page of the hub's downstream",
  hasUpstream: 'Count and first page of EQL for all that has the hub upstream',
  dependents: "Count and first page of the hub's dependents",
  impact: 'Impact of the hub with its columns: counts and first page',
  impactLaterPage: 'A later page of that impact',
  impactItems: 'Impact of the hub as items: counts and first page',
  columnImpact: "Impact of one of the hub's columns: counts and first page",
  dashboard: 'Dashboard query over 100 tables',
  counts: 'Transitive downstream counts of 100 tables',
  eql: 'EQL with nested relationship tests',
  search: 'Search for a misspelt name',
  searchSnowflake: 'Search for "snowflake", which nearly everything matches',
  searchColumn: 'Search for "column", which nearly everything matches',
  mostUsed: 'The 20 most used tables',
  smallWalk: 'One small walk',
  deepPage: 'One page deep in a listing',
  oneChange: 'One changed observation',
  firstUpload: 'First upload',
  indexLoad: 'Loading the indexes after it, in the background',
  sameSnapshot: 'The same upload again, as a snapshot',
  sameUpload: 'The same upload again, not as a snapshot',
  revisedSnapshot: 'A snapshot with one description in a hundred changed',
  idleRead: 'Small read when idle, p95',
  busyRead: 'Small read during the first upload, p95',
};

const UNDER_LOAD = { dashboardUnderLoad: 'Dashboard query from 16 clients at once, mean' };

const CONTENTION = {
  tableInDryRun: 'Upload of one table during a dry run of 600 views',
  viewInDryRun: 'Upload of one view during a dry run of 600 views',
  tableInTrickle: 'Upload of one table beside a trickle of views',
  viewInTrickle: 'Upload of one view beside a trickle of views',
  eventAmongMany: "A new OpenLineage job's first event, among 10,000 jobs",
};

const MEMORY = "The server's peak memory";
const CTE = 'Recursive CTE carrying depth';
const COPY = 'COPY into two indexed tables';
const POSTGRAPHILE = 'PostGraphile 4.14.1';

const COMPARISON = ['Work', 'Headwater', 'Baseline', 'Its time', 'Headwater is', 'Target'];

/** As Markdown, for docs/performance.md. */
export function printTables(full, tenth, embedded) {
  const against = comparing(full);
  const againstCte = (work: string, atMost?: number) =>
    against(work, "The hub's recursive CTE", full.cte, atMost);
  const smaller = 'At a tenth of the size';
  printTable([
    COMPARISON,
    against('hub', CTE, full.cte, 1 / 20),
    against('hub', 'Kuzu 0.11.3 in process, count only', full.kuzu, 1),
    againstCte('hasUpstream', 1 / 5),
    againstCte('dependents', 1 / 5),
    againstCte('impact', 1),
    againstCte('impactLaterPage', 1 / 10),
    againstCte('impactItems'),
    againstCte('columnImpact'),
    againstCte('mostUsed', 1 / 4),
    againstCte('searchSnowflake', 1 / 4),
    againstCte('searchColumn', 1 / 4),
    against('dashboard', POSTGRAPHILE, full.postGraphile, 1 / 1.5),
    against('dashboardUnderLoad', POSTGRAPHILE, full.postGraphileUnderLoad, 1 / 1.5),
    against('counts', 'A recursive CTE of ids for each', full.countsByCte, 1 / 10),
    against('eql', 'SQL written for it', full.eqlBySql, 1 / 3),
    against('firstUpload', COPY, full.copy, 4),
    against('firstUpload', 'Ten times that of a tenth', tenth.firstUpload * 10, 1.5),
    against('sameSnapshot', COPY, full.copy, 1),
    against('sameSnapshot', 'The first upload', full.firstUpload, 1 / 2),
    against('sameUpload', 'The first upload', full.firstUpload, 1 / 2),
    against('revisedSnapshot', COPY, full.copy),
    against('oneChange', smaller, tenth.oneChange, 2),
    against('smallWalk', smaller, tenth.smallWalk, 2),
    against('deepPage', smaller, tenth.deepPage, 2),
    against('busyRead', 'When idle', full.idleRead, 5),
    [MEMORY, memory(full.megabytes), '', '', '', verdict('under 1 GB', full.megabytes < 1024)],
  ]);
  printTable([
    ['Work', 'Postgres', 'Postgres, a tenth', 'Embedded, a tenth'],
    ...rowsOf(full, tenth, embedded),
  ]);
}

export function printAlone(figures) {
  printTable([
    ['Work', 'Postgres'],
    ...rowsOf(figures),
    [`Baseline: ${CTE}`, time(figures.cte)],
    [`Baseline: ${COPY}`, time(figures.copy)],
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

function rowsOf(...columns) {
  return [
    ...Object.entries(WORK).map(([key, work]) => [work, ...columns.map((it) => time(it[key]))]),
    [MEMORY, ...columns.map((it) => memory(it.megabytes))],
  ];
}

/** Returns a function that makes the row of one figure against its baseline. */
function comparing(figures) {
  return (work: string, name: string, baseline: number, atMost?: number) => {
    const ratio = figures[work] / baseline;
    return [
      WORK[work] ?? UNDER_LOAD[work] ?? CONTENTION[work],
      time(figures[work]),
      name,
      time(baseline),
      ratio === Infinity ? '' : Math.abs(ratio - 1) < 0.05 ? 'level' : say(ratio),
      atMost ? verdict(target(atMost), ratio <= atMost) : 'none',
    ];
  };
}

function say(ratio: number) {
  return ratio < 1
    ? `${+(1 / ratio).toFixed(1)} times faster`
    : `${+ratio.toFixed(1)} times as long`;
}

function target(atMost: number) {
  return atMost === 1 ? 'no slower' : atMost < 1 ? say(atMost) : `within ${atMost} times`;
}

function verdict(goal: string, isMet: boolean) {
  return `${goal}: ${isMet ? 'met' : 'MISSED'}`;
}

function printTable([head, ...rows]: string[][]) {
  for (const row of [head, head.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}
