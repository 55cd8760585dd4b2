import { quote, UserError } from '../model/errors';

export const DIALECTS = [
  'bigquery',
  'databricks',
  'duckdb',
  'generic',
  'hive',
  'mysql',
  'oracle',
  'postgres',
  'redshift',
  'snowflake',
  'spark',
  'sqlite',
  'trino',
  'tsql',
] as const;

export type Dialect = (typeof DIALECTS)[number];

const SYNONYMS: Partial<Record<Dialect, string[]>> = {
  bigquery: ['googlebigquery', 'googlesql'],
  databricks: ['databrickssql', 'unitycatalog'],
  duckdb: ['motherduck'],
  generic: ['ansi', 'ansisql', 'standard', 'sql'],
  hive: ['hiveql', 'impala'],
  mysql: ['mariadb', 'tidb'],
  oracle: ['plsql'],
  postgres: ['postgresql', 'pg', 'pgsql', 'alloydb', 'cockroachdb', 'greenplum', 'timescaledb'],
  spark: ['sparksql', 'glue'],
  sqlite: ['sqlite3'],
  trino: ['presto', 'prestodb', 'athena', 'awsathena', 'starburst'],
  tsql: ['mssql', 'sqlserver', 'transactsql', 'azuresql', 'synapse', 'fabric'],
};

/** Case, spaces, hyphens and underscores do not count: `SQL Server` and `T-SQL` are `tsql`. */
export function findDialect(name: string): Dialect | undefined {
  const key = name.toLowerCase().replace(/[\s_-]/g, '');
  return DIALECTS.find((dialect) => dialect === key || SYNONYMS[dialect]?.includes(key));
}

export function parseDialect(name: string): Dialect {
  const dialect = findDialect(name);
  if (dialect) return dialect;
  throw new UserError(`${quote(name)} is no SQL dialect. Use one of ${DIALECTS.join(', ')}.`);
}
