import { childUri, platformUri, relationUri } from '../../model/buildUri';
import { normalizeDataType } from '../../model/normalizeDataType';
import type { Observation } from '../../model/records';
import {
  compiledSql,
  DATABASE,
  PLATFORM,
  shortName,
  tablesReadBy,
  warehouseUri,
} from './demoNames';
import { DEMO_TABLES, type DemoTable } from './demoTables';

const DATABASE_URI = relationUri(PLATFORM, { database: DATABASE });

/** What a crawl of the warehouse would find. The server infers the lineage from the SQL. */
export function demoWarehouse(): Observation[] {
  const schemas = new Set(DEMO_TABLES.map(schemaOf));
  return [
    { uri: DATABASE_URI, properties: { type: 'database', name: DATABASE } },
    ...[...schemas].map((name) => ({
      uri: warehouseUri(name),
      properties: { type: 'database_schema', name, parent_container: DATABASE_URI },
    })),
    ...DEMO_TABLES.flatMap((it) => [table(it), ...columns(it), ...notebook(it)]),
  ];
}

function table(it: DemoTable): Observation {
  return {
    uri: warehouseUri(it.name),
    properties: {
      type: 'table',
      subtype: it.view ? 'view' : 'table',
      name: shortName(it),
      description: it.description,
      parent_container: warehouseUri(schemaOf(it)),
      database_technology: PLATFORM.technology,
      raw_code: compiledSql(it),
      tags: it.tags,
      meta: it.owner && { owner: it.owner },
    },
  };
}

function columns(it: DemoTable): Observation[] {
  return it.columns.split(', ').map((column, position) => {
    const [name, dataType, ...tags] = column.split(' ');
    return {
      uri: warehouseUri(`${it.name}.${name}`),
      properties: {
        type: 'column',
        name,
        parent_container: warehouseUri(it.name),
        ordinal_position: position + 1,
        native_data_type: dataType,
        normalized_data_type: normalizeDataType(dataType),
        tags,
      },
    };
  });
}

function notebook(it: DemoTable): Observation[] {
  if (!it.notebook) return [];
  return [
    {
      uri: childUri(platformUri(PLATFORM), 'notebook', shortName(it)),
      properties: { type: 'databricks_notebook', name: it.notebook, meta: { owner: it.owner } },
      relationships: {
        upstream: tablesReadBy(it).map(({ name }) => warehouseUri(name)),
        defines: [warehouseUri(it.name)],
      },
    },
  ];
}

function schemaOf({ name }: DemoTable): string {
  return name.split('.')[0];
}
