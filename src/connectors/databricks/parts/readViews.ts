import type { Observation } from '../../../model/records';
import type { ColumnReference, SqlStatement } from '../../../sql/types';
import { analyzeScripts } from '../../kit/analyzeScripts';
import { type FieldEntry, toFieldEntries } from '../../kit/warehouseRecords';
import { type Crawl, type CrawledTable, type Inventory, observe, sorted } from '../Crawl';

const VIEWS = `
  SELECT table_catalog, table_schema, table_name, view_definition
  FROM system.information_schema.views`;

/** Yields each view's lineage. The crawler analyses the SQL, as only it knows what is in scope. */
export async function* readViews(crawl: Crawl): AsyncGenerator<Observation> {
  const { warehouse, inventory } = crawl;
  for await (const row of warehouse.query(VIEWS)) {
    const view = inventory.table(row.table_catalog, row.table_schema, row.table_name);
    const sql = row.view_definition;
    if (!view || !sql) continue;
    // A metric view is defined in YAML.
    const isSql = view.tableType !== 'METRIC_VIEW';
    const statement = isSql ? await analyze(crawl, view, sql) : undefined;
    if (statement) yield* viewLineage(crawl, view, sql, statement);
    else yield observe(view, { view_definition: sql });
  }
}

async function analyze(
  { analyzer, inventory }: Crawl,
  view: CrawledTable,
  sql: string,
): Promise<SqlStatement | undefined> {
  const script = {
    sql,
    dialect: 'databricks',
    defaultDatabase: view.catalog,
    defaultSchema: view.schema,
  };
  const [[statement]] = await analyzeScripts(analyzer, [script], (name) =>
    [...(inventory.table(...name)?.columns.values() ?? [])].map((column) => column.name),
  );
  return statement;
}

function* viewLineage(
  { inventory, warn }: Crawl,
  view: CrawledTable,
  sql: string,
  statement: SqlStatement,
): Generator<Observation> {
  for (const { code, message } of statement.problems) warn({ code, message, uri: view.uri });

  const inScope = statement.tables.flatMap((name) => inventory.table(...name)?.uri ?? []);
  const references = withClauses(inventory, statement.references);
  // A view can rename its columns, so they pair with the query's by position. Where a star has
  // grown since the view was made, or covers an unknown table, only the names are left to go by.
  const columns = [...view.columns.values()];
  const isAligned = statement.columnsComplete && statement.columns.length === columns.length;
  view.isTraced = isAligned && statement.problems.length === 0;
  view.dependencies = new Set(inScope);

  yield observe(
    view,
    {
      view_definition: sql,
      // The server analyses `raw_code` too, and would link to tables that are out of scope.
      raw_code: view.isTraced && inScope.length === statement.tables.length ? sql : undefined,
      table_dependencies: sorted(inScope),
      upstream_fields: references.map((reference) => reference.uri),
    },
    { upstream: sorted(inScope), upstream_fields: references },
  );

  for (const [position, { name, sources }] of statement.columns.entries()) {
    const column = isAligned
      ? columns[position]
      : inventory.column([view.catalog, view.schema, view.name], name);
    const selected = sources.map((source) => ({ ...source, clause: 'SELECT' as const }));
    const upstream = withClauses(inventory, selected);
    if (!column || upstream.length === 0) continue;
    column.dependencies = new Set(upstream.map((source) => source.uri));
    const properties = { upstream_fields: sorted(column.dependencies) };
    yield observe(column, properties, { upstream_fields: upstream });
  }
}

/** Returns one entry for each column that is in scope. */
function withClauses(inventory: Inventory, references: ColumnReference[]): FieldEntry[] {
  const uses = references.flatMap(({ table, column, clause }) => {
    const uri = inventory.column(table, column)?.uri;
    return uri ? { uri, clause } : [];
  });
  return toFieldEntries(uses).sort((a, b) => (a.uri < b.uri ? -1 : 1));
}
