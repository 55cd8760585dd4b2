import { childUri, platformUri, relationUri } from '../../model/buildUri';
import type { Observation } from '../../model/records';
import { columnRecord, databaseRecord, schemaRecord, tableRecord } from '../kit/warehouseRecords';
import {
  compiledSql,
  DATABASE,
  DEMO_TABLES,
  type DemoTable,
  PLATFORM,
  shortName,
  tablesReadBy,
  warehouseUri,
} from './demoTables';

const DATABASE_URI = relationUri(PLATFORM, { database: DATABASE });

/** What a crawl of the warehouse would find. The server infers the lineage from the SQL. */
export function demoWarehouse(): Observation[] {
  const schemas = new Set(DEMO_TABLES.map(schemaOf));
  return [
    databaseRecord({ uri: DATABASE_URI, name: DATABASE }),
    ...[...schemas].map((name) =>
      schemaRecord({ uri: warehouseUri(name), name }, { parent_container: DATABASE_URI }),
    ),
    ...DEMO_TABLES.flatMap((it) => [table(it), ...columns(it), ...notebook(it)]),
  ];
}

function table(it: DemoTable): Observation {
  const location = {
    uri: warehouseUri(it.name),
    name: shortName(it),
    technology: PLATFORM.technology,
  };
  return tableRecord(location, {
    subtype: it.view ? 'view' : 'table',
    description: it.description,
    parent_container: warehouseUri(schemaOf(it)),
    raw_code: compiledSql(it),
    tags: it.tags,
    meta: it.owner && { owner: it.owner },
  });
}

function columns(it: DemoTable): Observation[] {
  return it.columns.split(', ').map((column, index) => {
    const [name, dataType, ...tags] = column.split(' ');
    return columnRecord(warehouseUri(it.name), { name, dataType, position: index + 1 }, { tags });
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
