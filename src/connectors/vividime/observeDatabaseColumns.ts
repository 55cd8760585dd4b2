import { quote } from '../../model/errors';
import type { Observation, SqlClause } from '../../model/records';
import { foldUri } from '../../model/uri';
import { findDialect } from '../../sql/dialects';
import type { SqlAnalyzer } from '../../sql/SqlAnalyzer';
import type { ColumnReference, SqlStatement, TableSchema } from '../../sql/types';
import { groupBy } from '../../util/lists';
import type { Warning } from '../Connector';
import { columnRecord, tableRecord } from '../kit/warehouseRecords';
import type { Graph, Resource } from './Graph';
import type { Scope } from './observeResources';
import type { LineageRow, Repository } from './tables';

/** A database column that one dataset's SQL uses. */
export interface UsedColumn {
  row: LineageRow<'SCRIPT_META_COLUMN'>;
  dataset: Resource;
  connection: Resource;
  uri: string;
  /** Whether one of the dataset's columns comes from it. */
  selected: boolean;
}

/** Adds the database columns that SQL datasets use, their tables, and the edges from them. */
export function observeDatabaseColumns(
  repository: Repository,
  graph: Graph,
  scope: Scope,
  datasetColumns: Map<string, Observation>,
): UsedColumn[] {
  // Full names go first, so that a shorter one can be recognised as the same table.
  const rows = (repository.SCRIPT_META_COLUMN ?? [])
    .filter((row) => row.table_name && row.column_name)
    .sort((a, b) => pathOf(b).length - pathOf(a).length);
  const byId = new Map<string, UsedColumn>();
  const used: UsedColumn[] = [];
  for (const row of rows) {
    const dataset = graph.find(row.resource_id, 'SCRIPT_META_COLUMN');
    const connection = dataset && graph.find(row.conn_id ?? '', 'SCRIPT_META_COLUMN');
    if (!dataset || !connection) continue;
    const table = observeTable(row, connection, scope);
    const { uri } = scope.add(columnRecord(table.uri, { name: row.column_name }));
    linkTable(table, dataset, graph, scope);
    const column = { row, dataset, connection, uri, selected: false };
    byId.set(row.id, column);
    used.push(column);
  }

  for (const { meta_col_id, sql_col_id } of repository.META_COLUMN_RELATION ?? []) {
    const [column, source] = [datasetColumns.get(meta_col_id), byId.get(sql_col_id)];
    if (column && source) {
      scope.link(column.uri, 'upstream_fields', { uri: source.uri, clauses: ['SELECT'] });
      source.selected = true;
    } else {
      graph.warnOfUnknownId(column ? sql_col_id : meta_col_id, 'META_COLUMN_RELATION');
    }
  }
  return used;
}

function pathOf({ catalog_name, schema_name, table_name }: UsedColumn['row']): string[] {
  return [catalog_name, schema_name, table_name].filter((part) => part !== undefined);
}

function observeTable(row: UsedColumn['row'], connection: Resource, scope: Scope): Observation {
  const uri = scope.uris.ofTable(connection, pathOf(row));
  return scope.add(tableRecord({ uri, name: row.table_name! }));
}

/** The relation tables stop at a SQL statement, and do not name the tables that it reads. */
function linkTable(table: Observation, dataset: Resource, graph: Graph, scope: Scope): void {
  if ([...graph.ancestorsOf(dataset)].some((read) => scope.uris.of(read) === table.uri)) return;
  scope.link(scope.of(graph.statementOf(dataset) ?? dataset).uri, 'upstream', table.uri);
}

const PARAMETER = /\?\{[^{}]*\}/g;

/**
 * Makes a database column an upstream field of the dataset itself, unless it is only selected.
 * Vividime does not publish what its `cause` codes mean, so the clauses come from the script.
 */
export async function observeStatementFields(
  usedColumns: UsedColumn[],
  scripts: Map<Resource, string>,
  scope: Scope,
  analyzer: SqlAnalyzer,
): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const [dataset, columns] of groupBy(usedColumns, (column) => column.dataset)) {
    const observation = scope.of(dataset);
    const script = scripts.get(dataset);
    const statements = script ? await analyze(script, columns, analyzer) : [];
    const references = statements.flatMap((statement) => statement.references);
    const unread = statements.find((statement) => statement.qualifiedSql === null)?.problems[0];
    if (unread) {
      const message = `The script of ${quote(dataset.row.name)} gives no clauses. ${unread.message}`;
      warnings.push({ code: unread.code, message, uri: observation.uri });
    }
    for (const column of columns) {
      const clauses = clausesOf(column, references);
      if (clauses.length > 0 || !column.selected || unread) {
        scope.link(observation.uri, 'upstream_fields', { uri: column.uri, clauses });
      }
    }
    observation.properties.database_columns = columns
      .map(({ row }) => ({
        name: [...pathOf(row), row.column_name].join('.'),
        cause: row.cause,
        has_parameter: row.variant,
      }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }
  return warnings;
}

function analyze(
  script: string,
  columns: UsedColumn[],
  analyzer: SqlAnalyzer,
): Promise<SqlStatement[]> {
  const tables = groupBy(columns, ({ row }) => pathOf(row).join('.'));
  // A script may name a table with or without its database and schema.
  const schemas = [...tables.values()].flatMap((used): TableSchema[] => {
    const path = pathOf(used[0].row);
    const names = used.map(({ row }) => row.column_name);
    return path.map((_, start) => ({ name: path.slice(start), columns: names }));
  });
  return analyzer.analyze({
    sql: script.replace(PARAMETER, '0'),
    dialect: findDialect(columns[0].connection.subtype ?? '') ?? 'generic',
    schemas,
  });
}

function clausesOf({ row }: UsedColumn, references: ColumnReference[]): SqlClause[] {
  const own = [...pathOf(row), row.column_name].map(foldUri).reverse();
  const matching = references.filter(({ table, column }) =>
    [...table, column]
      .reverse()
      .every((part, index) => foldUri(part) === (own[index] ?? foldUri(part))),
  );
  return [...new Set(matching.map(({ clause }) => clause))];
}
