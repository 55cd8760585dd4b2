import { type Platform, relationUri } from '../../model/buildUri';
import type { Observation } from '../../model/records';
import { describe } from './describe';
import { statementReferences, tableFields, upstreamTables } from './lineage';
import type { Node, Table } from './Project';

/** By the catalog's table type or dbt's materialization. The first match counts. */
const SUBTYPES: [subtype: string, pattern: RegExp][] = [
  ['materialized_view', /materialized|dynamic/i],
  ['view', /view/i],
  ['external_table', /external|foreign/i],
  ['base_table', /table|incremental|seed|snapshot/i],
];

/** The table that a node defines, with its schema and database. */
export function observeTable(node: Node, table: Table, platform: Platform): Observation[] {
  const { manifest, catalog } = node;
  const containers = observeContainers(table, platform);
  const kind = catalog?.metadata.type ?? manifest.config?.materialized ?? '';
  const observation: Observation = {
    uri: table.uri,
    properties: {
      type: 'table',
      name: table.name,
      subtype: SUBTYPES.find(([, pattern]) => pattern.test(kind))?.[0],
      parent_container: containers.at(-1)?.uri,
      database_technology: platform.technology,
      database_database: table.database,
      database_schema: table.schema,
      ...describe(manifest, catalog?.metadata.comment),
      native_owners: node.owners.length > 0 ? node.owners : undefined,
    },
    relationships: {
      definers: [node.uri],
      upstream: upstreamTables(node).filter((uri) => uri !== table.uri),
      upstream_fields: tableFields(statementReferences(node), node),
    },
  };
  return [...containers, observation];
}

/** Outermost first. Some warehouses have only one of the two levels. */
function observeContainers({ database, schema }: Table, platform: Platform): Observation[] {
  const schemaUri = relationUri(platform, { database, schema });
  const databaseUri = relationUri(platform, { database });
  const hasDatabase = database !== undefined && databaseUri !== schemaUri;
  const database_technology = platform.technology;
  const containers: Observation[] = [];
  if (hasDatabase) {
    const properties = { type: 'database', name: database, database_technology };
    containers.push({ uri: databaseUri, properties });
  }
  if (schema) {
    const properties = {
      type: 'database_schema',
      name: schema,
      parent_container: hasDatabase ? databaseUri : undefined,
      database_technology,
      database_database: database,
    };
    containers.push({ uri: schemaUri, properties });
  }
  return containers;
}
