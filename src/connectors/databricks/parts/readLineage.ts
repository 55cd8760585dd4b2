import type { Observation } from '../../../model/records';
import { claim, sorted, type Crawl } from '../Crawl';
import type { Linked, Table } from '../Inventory';
import { activityParameters, IS_RECENT, isWithin, type Level } from './activitySql';

/** What flowed into each stored table, or each of its columns, in the last 30 days. */
export async function* readLineage(crawl: Crawl, level: Level): AsyncGenerator<Observation> {
  await gatherFlows(crawl, level);
  for (const table of crawl.inventory.tables.values()) {
    if (!isView(table)) yield* observeLineage(table, level);
  }
}

/** The same for views. It is a part of its own, as it also depends on having read their SQL. */
export function* readViewLineage({ inventory }: Crawl, level: Level): Generator<Observation> {
  for (const table of inventory.tables.values()) {
    if (isView(table)) yield* observeLineage(table, level);
  }
}

async function gatherFlows(crawl: Crawl, level: Level): Promise<void> {
  const { warehouse, inventory } = crawl;
  const sql = `
    SELECT DISTINCT source_table_catalog, source_table_schema, source_table_name,
      target_table_catalog, target_table_schema, target_table_name
      ${level === 'column' ? ', source_column_name, target_column_name' : ''}
    FROM system.access.${level}_lineage
    WHERE ${IS_RECENT} AND ${isWithin(30)}
      AND source_table_name IS NOT NULL AND target_table_name IS NOT NULL`;

  for await (const row of warehouse.query(sql, activityParameters(crawl))) {
    const [source, target] = ['source', 'target'].map((end) => {
      const names = ['catalog', 'schema', 'name'].map((part) => row[`${end}_table_${part}`]);
      return level === 'table'
        ? inventory.table(...names)
        : inventory.column(names, row[`${end}_column_name`]);
    });
    if (source && target && source !== target) (target.flows ??= new Set()).add(source.uri);
  }
}

function* observeLineage(table: Table, level: Level): Generator<Observation> {
  const resources: Iterable<Linked> = level === 'table' ? [table] : table.columns.values();
  for (const resource of resources) {
    // A view's SQL says what it reads today. Its flows also tell what it read before a change.
    const upstream = table.isTraced ? [] : sorted(resource.flows);
    const all = sorted(new Set([...upstream, ...(resource.dependencies ?? [])]));
    if (all.length === 0) continue;
    yield level === 'table'
      ? claim(resource, { table_dependencies: all }, { upstream })
      : claim(resource, { upstream_fields: all }, { upstream_fields: upstream });
  }
}

function isView({ tableType }: Table): boolean {
  return tableType.endsWith('VIEW');
}
