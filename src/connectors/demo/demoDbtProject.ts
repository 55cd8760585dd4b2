import type { Observation } from '../../model/records';
import {
  DEMO_TABLES,
  type DemoTable,
  modelSql,
  shortName,
  tablesReadBy,
  warehouseUri,
} from './demoTables';

const PROJECT = 'dbt.demo';

/** The models that build the warehouse's tables, and the sources that they read. */
export function demoDbtProject(): Observation[] {
  const models = DEMO_TABLES.filter(({ sql, notebook }) => sql && !notebook);
  const nodes = new Set([...models.flatMap(tablesReadBy), ...models]);
  const project = { uri: PROJECT, properties: { type: 'dbt_project', name: 'shop' } };
  return [project, ...[...nodes].map(node)];
}

function node(table: DemoTable): Observation {
  return {
    uri: nodeUri(table),
    properties: {
      type: table.sql ? 'dbt_model' : 'dbt_source',
      name: shortName(table),
      description: table.description,
      parent_container: PROJECT,
      raw_code: modelSql(table),
    },
    relationships: {
      upstream: tablesReadBy(table).map(nodeUri),
      defines: [warehouseUri(table.name)],
    },
  };
}

function nodeUri(table: DemoTable): string {
  return table.sql
    ? `${PROJECT}.model.shop.${shortName(table)}`
    : `${PROJECT}.source.shop.${table.name}`;
}
