import { columnUri, relationUri } from '../../model/buildUri';
import { DEMO_TABLES, type DemoTable } from './demoTables';

export const PLATFORM = { technology: 'databricks', id: 'demo' };
export const DATABASE = 'shop';

const REFERENCE = /\{\{.*?'(\w+)'\) \}\}/g;

/** The URI of `schema`, `schema.table` or `schema.table.column`. */
export function warehouseUri(name: string): string {
  const [schema, table, column] = name.split('.');
  const uri = relationUri(PLATFORM, { database: DATABASE, schema, table });
  return column ? columnUri(uri, column) : uri;
}

export function shortName({ name }: DemoTable): string {
  return name.split('.')[1];
}

export function tablesReadBy({ sql = '' }: DemoTable): DemoTable[] {
  return [...sql.matchAll(REFERENCE)].map(([, name]) => findTable(name));
}

export function modelSql({ sql }: DemoTable): string | undefined {
  return sql?.replace(/^ +/gm, '');
}

export function compiledSql(table: DemoTable): string | undefined {
  return modelSql(table)?.replace(REFERENCE, (_, name) => `${DATABASE}.${findTable(name).name}`);
}

function findTable(name: string): DemoTable {
  return DEMO_TABLES.find((table) => shortName(table) === name)!;
}
