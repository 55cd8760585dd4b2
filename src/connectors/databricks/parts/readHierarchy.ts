import type { Observation, Properties } from '../../../model/records';
import { claim, type Crawl } from '../Crawl';
import type { Table } from '../Inventory';
import type { Row } from '../Warehouse';

const DETAILS = 'comment, created, created_by, last_altered, last_altered_by';

/** Any other `table_type` is a base table. */
const SUBTYPES = new Map([
  ['VIEW', 'view'],
  ['METRIC_VIEW', 'view'],
  ['MATERIALIZED_VIEW', 'materialized_view'],
  ['EXTERNAL', 'external_table'],
  ['EXTERNAL_TABLE', 'external_table'],
  ['EXTERNAL_SHALLOW_CLONE', 'external_table'],
  ['FOREIGN', 'external_table'],
]);

type RowWith<Name extends string> = Row & Record<Name, string>;

export async function* readCatalogs(crawl: Crawl): AsyncGenerator<Observation> {
  const { warehouse, filter, inventory } = crawl;
  const rows = warehouse.query<RowWith<'catalog_name'>>(`
    SELECT catalog_name, catalog_owner AS owned_by, ${DETAILS}
    FROM system.information_schema.catalogs`);
  for await (const { catalog_name: name, ...row } of rows) {
    if (!filter.admits(name)) continue;
    const catalog = { uri: inventory.uri(name), type: 'database', name };
    inventory.containers.set(catalog.uri, catalog);
    yield claim(catalog, {
      subtype: catalog.type,
      parent_container: inventory.workspaceUri,
      ...details(row),
    });
  }
}

export async function* readSchemas(crawl: Crawl): AsyncGenerator<Observation> {
  const { warehouse, filter, inventory } = crawl;
  const rows = warehouse.query<RowWith<'catalog_name' | 'schema_name'>>(`
    SELECT catalog_name, schema_name, schema_owner AS owned_by, ${DETAILS}
    FROM system.information_schema.schemata`);
  for await (const { catalog_name: catalog, schema_name: name, ...row } of rows) {
    if (!filter.admits(catalog, name)) continue;
    const schema = { uri: inventory.uri(catalog, name), type: 'database_schema', name };
    inventory.containers.set(schema.uri, schema);
    yield claim(schema, {
      subtype: schema.type,
      parent_container: inventory.uri(catalog),
      database_database: catalog,
      ...details(row),
    });
  }
}

export async function* readTables(crawl: Crawl): AsyncGenerator<Observation> {
  const { warehouse, filter, inventory } = crawl;
  type Names = 'table_catalog' | 'table_schema' | 'table_name' | 'table_type';
  const rows = warehouse.query<RowWith<Names>>(`
    SELECT table_catalog, table_schema, table_name, table_type, table_owner AS owned_by, ${DETAILS}
    FROM system.information_schema.tables`);
  for await (const row of rows) {
    const { table_catalog: catalog, table_schema: schema, table_name: name } = row;
    if (!filter.admits(catalog, schema, name)) continue;
    const uri = inventory.uri(catalog, schema, name);
    const tableType = row.table_type;
    const table: Table = {
      uri,
      type: 'table',
      name,
      catalog,
      schema,
      tableType,
      columns: new Map(),
    };
    inventory.tables.set(uri, table);
    const subtype = SUBTYPES.get(tableType) ?? 'base_table';
    yield claim(table, {
      subtype,
      parent_container: inventory.uri(catalog, schema),
      database_database: catalog,
      database_schema: schema,
      sql_dialect: 'databricks',
      platform_uri_prefix: inventory.platformUri,
      table_properties: { materialized: subtype !== 'view', table_type: tableType },
      ...details(row),
    });
  }
  if (inventory.tables.size === 0) {
    crawl.warn({
      code: 'NO_TABLES',
      message:
        'No table is in scope. Check --include and --exclude, and that the crawler has BROWSE ON CATALOG for each catalog.',
    });
  }
}

function details(row: Row): Properties {
  return {
    database_technology: 'databricks',
    description: row.comment || undefined,
    native_owners: row.owned_by ? [row.owned_by] : undefined,
    created_at: row.created ?? undefined,
    created_by: row.created_by ?? undefined,
    updated_at: row.last_altered ?? undefined,
    updated_by: row.last_altered_by ?? undefined,
  };
}
