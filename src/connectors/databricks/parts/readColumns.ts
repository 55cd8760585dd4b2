import { columnUri } from '../../../model/buildUri';
import { normalizeDataType } from '../../../model/normalizeDataType';
import type { Observation, Properties } from '../../../model/records';
import { foldUri } from '../../../model/uri';
import { claim, type Crawl } from '../Crawl';
import type { Table } from '../Inventory';

const COLUMNS = `
  SELECT table_catalog, table_schema, table_name, column_name,
    data_type, full_data_type, is_nullable, comment
  FROM system.information_schema.columns
  ORDER BY table_catalog, table_schema, table_name, ordinal_position`;

/** Each column, and after a table's last one its `table_schema`. */
export async function* readColumns({ warehouse, inventory }: Crawl): AsyncGenerator<Observation> {
  let current: { table: Table; descriptors: Properties[] } | undefined;
  for await (const row of warehouse.query(COLUMNS)) {
    const table = inventory.table(row.table_catalog, row.table_schema, row.table_name);
    if (!table || !row.column_name) continue;
    if (table !== current?.table) {
      if (current) yield claim(current.table, { table_schema: current.descriptors });
      current = { table, descriptors: [] };
    }

    const name = row.column_name;
    const column = { uri: columnUri(table.uri, name), type: 'column', name };
    table.columns.set(foldUri(name), column);
    const descriptor = {
      name,
      ordinal_position: table.columns.size,
      native_data_type: row.data_type ?? undefined,
      full_data_type: row.full_data_type ?? undefined,
      normalized_data_type: normalizeDataType(row.full_data_type ?? row.data_type ?? ''),
      nullable: row.is_nullable !== 'NO',
    };
    current.descriptors.push(descriptor);
    yield claim(column, {
      subtype: column.type,
      description: row.comment || undefined,
      parent_container: table.uri,
      database_technology: 'databricks',
      database_database: table.catalog,
      database_schema: table.schema,
      ...descriptor,
    });
  }
  if (current) yield claim(current.table, { table_schema: current.descriptors });
}
