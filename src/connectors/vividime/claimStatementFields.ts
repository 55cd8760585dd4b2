import { quote } from '../../model/errors';
import { groupBy } from '../../model/groupBy';
import type { SqlClause } from '../../model/records';
import { foldUri } from '../../model/uri';
import { findDialect } from '../../sql/dialects';
import type { SqlAnalyzer } from '../../sql/SqlAnalyzer';
import type { ColumnReference, SqlStatement, TableSchema } from '../../sql/types';
import type { Warning } from '../Connector';
import { pathOf, type UsedColumn } from './claimDatabaseColumns';
import type { Claims } from './Claims';
import type { Resource } from './Graph';

const PARAMETER = /\?\{[^{}]*\}/g;

/**
 * Makes a database column an upstream field of the dataset itself, unless it is only selected.
 * Vividime does not publish what its `cause` codes mean, so the clauses come from the script.
 */
export async function claimStatementFields(
  usedColumns: UsedColumn[],
  scripts: Map<Resource, string>,
  claims: Claims,
  analyzer: SqlAnalyzer,
): Promise<Warning[]> {
  const warnings: Warning[] = [];
  for (const [dataset, columns] of groupBy(usedColumns, (column) => column.dataset)) {
    const claim = claims.of(dataset);
    const script = scripts.get(dataset);
    const statements = script ? await analyze(script, columns, analyzer) : [];
    const references = statements.flatMap((statement) => statement.references);
    const unread = statements.find((statement) => statement.qualifiedSql === null)?.problems[0];
    if (unread) {
      const message = `The script of ${quote(dataset.row.name)} gives no clauses. ${unread.message}`;
      warnings.push({ code: unread.code, message, uri: claim.uri });
    }
    for (const column of columns) {
      const clauses = clausesOf(column, references);
      if (clauses.length > 0 || !column.selected || unread) claim.fields.set(column.uri, clauses);
    }
    claim.properties.database_columns = columns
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
