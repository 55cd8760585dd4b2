import type { Observation, Properties, UsageRecord } from '../../../model/records';
import { userUri } from '../../../model/uri';
import { type Crawl, type CrawledResource, type CrawledTable, observe } from '../Crawl';
import type { ResultRow } from '../Warehouse';
import {
  activityParameters,
  isWithin,
  keyOf,
  type Level,
  statements,
  USAGE_WINDOWS,
} from './activitySql';

/** A family of properties, its aggregate, and the statements that it covers. */
type Figure = [family: string, aggregate: string, condition: string];

const COLUMN_FIGURES: Figure[] = [
  ['total_read_queries', 'count(*)', 'NOT is_write'],
  ['distinct_users', 'count(DISTINCT user_name)', 'NOT is_write'],
];
const READ_FIGURES: Figure[] = [
  ...COLUMN_FIGURES,
  ['total_read_runtime', 'sum(runtime)', 'NOT is_write'],
  ['total_read_bytes_processed', 'sum(bytes_processed)', 'NOT is_write'],
];
const WRITE_FIGURES: Figure[] = [
  ['total_write_queries', 'count(*)', 'is_write'],
  ['total_write_runtime', 'sum(runtime)', 'is_write'],
  ['total_write_bytes_processed', 'sum(bytes_processed)', 'is_write'],
];

const DAILY_READS = `
  SELECT ${keyOf('table')}, user_name, event_date, count(*) AS queries
  FROM (${statements('table')}) s
  WHERE NOT is_write AND user_name <> ''
  GROUP BY ${keyOf('table')}, user_name, event_date`;

export async function* readTableUsage(crawl: Crawl): AsyncGenerator<Observation> {
  const unused = new Set(crawl.inventory.tables.values());
  for await (const row of totals(crawl, 'table', [...READ_FIGURES, ...WRITE_FIGURES])) {
    const table = crawl.inventory.table(row.table_catalog, row.table_schema, row.table_name);
    if (table && unused.delete(table)) yield observe(table, tableFigures(table, row));
  }
  for (const table of unused) yield observe(table, tableFigures(table, {}));
}

export async function* readColumnUsage(crawl: Crawl): AsyncGenerator<Observation> {
  const tables = [...crawl.inventory.tables.values()];
  const unused = new Set<CrawledResource>(tables.flatMap((table) => [...table.columns.values()]));
  for await (const row of totals(crawl, 'column', COLUMN_FIGURES)) {
    const names = [row.table_catalog, row.table_schema, row.table_name];
    const column = crawl.inventory.column(names, row.column_name);
    if (column && unused.delete(column)) yield observe(column, figuresIn(row, COLUMN_FIGURES));
  }
  const zeros = figuresIn({}, COLUMN_FIGURES);
  for (const column of unused) yield observe(column, zeros);
}

/** Only whole days: a later crawl replaces a day's count, and must not replace it with a part. */
export async function* readDailyUsage(crawl: Crawl): AsyncGenerator<UsageRecord> {
  type Day = ResultRow & Record<'user_name' | 'event_date', string>;
  for await (const row of crawl.warehouse.query<Day>(DAILY_READS, activityParameters(crawl))) {
    const table = crawl.inventory.table(row.table_catalog, row.table_schema, row.table_name);
    if (!table) continue;
    yield {
      // A service principal goes by its application id.
      user: row.user_name.includes('@') ? row.user_name : userUri(row.user_name),
      resource: table.uri,
      at: `${row.event_date}T00:00:00Z`,
      count: Number(row.queries),
    };
  }
}

/** One row for each table or column that was used, with a cell for each figure and window. */
function totals(crawl: Crawl, level: Level, figures: Figure[]): AsyncGenerator<ResultRow> {
  const cells = figures.flatMap(([family, aggregate, condition]) =>
    USAGE_WINDOWS.map(
      (days) =>
        `${aggregate} FILTER (WHERE ${condition} AND ${isWithin(days)}) AS ${family}_${days}d`,
    ),
  );
  const sql = `
    SELECT ${keyOf(level)}, ${cells.join(',\n      ')}
    FROM (${statements(level)}) s
    GROUP BY ${keyOf(level)}`;
  return crawl.warehouse.query(sql, activityParameters(crawl));
}

/** Writes are zero for a view, and do not apply to a foreign table. */
function tableFigures({ tableType }: CrawledTable, row: ResultRow): Properties {
  const figures = figuresIn(row, READ_FIGURES);
  for (const days of USAGE_WINDOWS) {
    const seconds = figures[`total_read_runtime_${days}d`] / 1000;
    figures[`total_read_dbu_${days}d`] = seconds;
    figures[`average_read_dbu_${days}d`] =
      seconds && seconds / figures[`total_read_queries_${days}d`];
  }
  if (tableType === 'FOREIGN') return figures;
  return { ...figures, ...figuresIn(tableType === 'VIEW' ? {} : row, WRITE_FIGURES) };
}

/** What the row does not give is zero. */
function figuresIn(row: ResultRow, figures: Figure[]): Record<string, number> {
  const names = figures.flatMap(([family]) => USAGE_WINDOWS.map((days) => `${family}_${days}d`));
  return Object.fromEntries(names.map((name) => [name, Number(row[name] ?? 0)]));
}
