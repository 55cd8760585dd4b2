import { type Platform, relationUri } from '../../model/buildUri';
import type { Observation } from '../../model/records';
import { PRIORITIES } from '../../model/sourceSettings';
import { type Dialect, parseDialect } from '../../sql/dialects';
import type { TableSchema } from '../../sql/types';
import type { Extract, Warning } from '../Extract';
import { groupBy } from '../../model/groupBy';
import { type AnalyzedScript, analyzeScripts, declaredSchemas, tableKey } from './analyzeScripts';
import { observeTable, tableUri } from './observeTable';
import { readScripts } from './readScripts';

export { parseDialect };

export interface SqlOptions {
  dialect: string;
  /** The first part of URIs. Left out, it follows from the dialect. */
  technology?: string;
  platformId?: string;
  defaultDatabase?: string;
  defaultSchema?: string;
  encoding?: string;
}

/** Where each database puts a table whose name has no schema. */
const DEFAULT_SCHEMAS: Partial<Record<Dialect, string>> = {
  databricks: 'default',
  duckdb: 'main',
  hive: 'default',
  postgres: 'public',
  redshift: 'public',
  snowflake: 'public',
  spark: 'default',
  tsql: 'dbo',
};

const TECHNOLOGIES: Partial<Record<Dialect, string>> = { generic: 'sql', tsql: 'sqlserver' };

/** Reads files and folders of DDL and ETL scripts. Each of the paths is a scope. */
export async function extractSql(paths: string[], options: SqlOptions): Promise<Extract> {
  const dialect = parseDialect(options.dialect);
  const { defaultDatabase, defaultSchema = DEFAULT_SCHEMAS[dialect] } = options;
  const technology = options.technology?.toLowerCase() ?? TECHNOLOGIES[dialect] ?? dialect;
  const platform: Platform = { technology, id: options.platformId };

  const files = await readScripts(paths, options.encoding);
  const scripts = await analyzeScripts(files, { dialect, defaultDatabase, defaultSchema });
  const schemas = declaredSchemas(scripts.flatMap(({ statements }) => statements));
  const scopes = [...groupBy(scripts, ({ scope }) => scope)];
  const unread = scopes.filter(([, all]) => all.some(hasErrors)).map(([scope]) => scope);

  return {
    source: `sql.${relationUri(platform, { database: defaultDatabase })}`,
    settings: { priority: PRIORITIES.scripts, openProperties: true },
    records: scopes.flatMap(([scope, all]) =>
      observeScripts(all, platform, schemas).map((it) => ({ ...it, scope })),
    ),
    outcome: () => ({
      completeScopes: scopes.map(([scope]) => scope).filter((scope) => !unread.includes(scope)),
      warnings: [
        ...scripts.flatMap((script) => warningsOf(script, platform)),
        ...unread.map(nothingRetired),
      ],
    }),
  };
}

function observeScripts(
  scripts: AnalyzedScript[],
  platform: Platform,
  schemas: Map<string, TableSchema>,
): Observation[] {
  const lasting = scripts
    .flatMap(({ statements }) => statements)
    .filter((it) => it.target && !it.temporary);
  const observations = [
    ...groupBy(lasting, ({ target }) => tableUri(platform, target!)).values(),
  ].flatMap((statements) => {
    const name = statements[0].target!;
    return observeTable({
      platform,
      name,
      statements,
      columns: schemas.get(tableKey(name))?.columns,
    });
  });
  // Every table brings its schema and database along.
  return [...new Map(observations.map((it) => [it.uri, it])).values()];
}

function hasErrors({ statements }: AnalyzedScript): boolean {
  return statements.some(({ problems }) => problems.some(({ severity }) => severity === 'ERROR'));
}

function warningsOf({ path, statements }: AnalyzedScript, platform: Platform): Warning[] {
  return statements.flatMap(({ target, temporary, problems }) => {
    const uri = target && !temporary ? tableUri(platform, target) : undefined;
    return problems.map(({ code, message }) => ({ code, message: `${path}: ${message}`, uri }));
  });
}

function nothingRetired(scope: string): Warning {
  const message = `Some SQL in ${scope} could not be read, so no table or column of it is retired.`;
  return { code: 'SQL_NOT_READ_WHOLE', message };
}
