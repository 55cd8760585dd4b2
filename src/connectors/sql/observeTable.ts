import { childUri, columnUri, type Platform, platformUri, relationUri } from '../../model/buildUri';
import { normalizeDataType } from '../../model/normalizeDataType';
import type { Observation, RelationshipEntry } from '../../model/records';
import { foldUri } from '../../model/uri';
import type { ColumnReference, OutputColumn, SqlStatement, TableName } from '../../sql/types';
import { groupBy } from '../../model/groupBy';
import { toFieldEntries } from '../toFieldEntries';

/** With its columns, it leaves the record well within the limit for one. */
const MOST_CODE_CHARACTERS = 500_000;

export interface Table {
  platform: Platform;
  name: TableName;
  /** All that create, change or fill it. Their lineage adds up. */
  statements: SqlStatement[];
  /** In their order, if all are known. */
  columns?: string[];
}

/** The table, what contains it and its columns. */
export function observeTable(table: Table): Observation[] {
  const { platform, name, statements } = table;
  const uri = tableUri(platform, name);
  const containers = observeContainers(table);
  const creation = statements.findLast(({ kind }) => kind === 'table' || kind === 'view');
  const outputs = statements.flatMap(({ columns }) => columns);
  // What feeds a column of unknown name still feeds the table.
  const unplaced = outputs.filter(({ named }) => !named).flatMap(selected);
  const upstream = statements.flatMap(({ tables }) => tables.map((it) => tableUri(platform, it)));
  const code = [...new Set(statements.map(({ qualifiedSql }) => qualifiedSql))].join(';\n\n');

  const observation: Observation = {
    uri,
    properties: {
      type: 'table',
      name: name.at(-1)!,
      subtype: creation && subtypeOf(creation),
      parent_container: containers.at(-1)?.uri,
      database_technology: platform.technology,
      database_database: name.at(-3),
      database_schema: name.at(-2),
      // Never raw_code: the server would analyse it again, without the rest of the scripts.
      qualified_code: code.length <= MOST_CODE_CHARACTERS ? code : undefined,
    },
    relationships: {
      upstream: [...new Set(upstream)].filter((it) => it !== uri),
      upstream_fields: fieldEntries(
        [...statements.flatMap((it) => it.references), ...unplaced],
        table,
      ),
    },
  };
  const columns = groupBy(
    outputs.filter(({ named }) => named),
    (column) => columnUri(uri, column.name),
  );
  return [
    ...containers,
    observation,
    ...[...columns.values()].map((it) => observeColumn(it, table)),
  ];
}

export function tableUri(platform: Platform, name: TableName): string {
  if (name.length > 3) return childUri(platformUri(platform), ...name);
  return relationUri(platform, { database: name.at(-3), schema: name.at(-2), table: name.at(-1) });
}

function subtypeOf({ kind, materialized }: SqlStatement): string {
  if (kind !== 'view') return 'base_table';
  return materialized ? 'materialized_view' : 'view';
}

function observeContainers({ platform, name }: Table): Observation[] {
  const containers: Observation[] = [];
  const path = name.slice(platform.technology === 'mysql' ? -2 : -3, -1);
  const prefix =
    name.length > 3 ? childUri(platformUri(platform), ...name.slice(0, -3)) : platformUri(platform);
  for (const [at, part] of path.entries()) {
    const parent = containers.at(-1)?.uri;
    containers.push({
      uri: childUri(parent ?? prefix, part),
      properties: {
        type: at === path.length - 1 ? 'database_schema' : 'database',
        name: part,
        parent_container: parent,
        database_technology: platform.technology,
      },
    });
  }
  return containers;
}

function observeColumn(mentions: OutputColumn[], table: Table): Observation {
  const { name, dataType } = mentions.findLast((it) => it.dataType) ?? mentions[0];
  const parent = tableUri(table.platform, table.name);
  const uri = columnUri(parent, name);
  const index = table.columns?.findIndex((it) => foldUri(it) === foldUri(name)) ?? -1;
  return {
    uri,
    properties: {
      type: 'column',
      name,
      parent_container: parent,
      database_technology: table.platform.technology,
      ordinal_position: index < 0 ? undefined : index + 1,
      native_data_type: dataType,
      normalized_data_type: dataType && normalizeDataType(dataType),
    },
    relationships: { upstream_fields: fieldEntries(mentions.flatMap(selected), table) },
  };
}

function selected({ sources }: OutputColumn): ColumnReference[] {
  return sources.map((source) => ({ ...source, clause: 'SELECT' }));
}

/** A table gets no edge from itself. */
function fieldEntries(
  references: ColumnReference[],
  { platform, name }: Table,
): RelationshipEntry[] {
  const own = tableUri(platform, name);
  const uses = references.flatMap(({ table, column, clause }) => {
    const parent = tableUri(platform, table);
    return parent === own ? [] : { uri: columnUri(parent, column), clause };
  });
  return toFieldEntries(uses);
}
