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

const SPARKS = ['databricks', 'spark'] as const;
const HIVES = [...SPARKS, 'hive'] as const;

/** The ways in which dialects differ, as far as lineage can tell. */
const TRAITS = {
  /** Quoted names keep their case, and the others fold. Elsewhere case never counts. */
  foldsToLowerCase: ['postgres'],
  foldsToUpperCase: ['oracle', 'snowflake'],
  doubleQuotedStrings: [...HIVES, 'bigquery', 'mysql'],
  bracketedNames: ['sqlite', 'tsql'],
  backslashEscapes: [...HIVES, 'bigquery', 'mysql', 'redshift', 'snowflake'],
  dollarQuotes: ['databricks', 'duckdb', 'generic', 'postgres', 'redshift', 'snowflake'],
  hashComments: ['bigquery', 'mysql'],
  nestedComments: [...SPARKS, 'duckdb', 'postgres', 'redshift', 'tsql'],
  /** `#name` is a temporary table. */
  hashTables: ['redshift', 'tsql'],
  /** An output's alias can be used by later outputs and in WHERE. */
  lateralAliases: [...SPARKS, 'duckdb', 'generic', 'redshift', 'snowflake', 'sqlite'],
  /** `a.b` can be the field b of the column a. */
  structPaths: [...HIVES, 'bigquery', 'duckdb', 'generic', 'redshift', 'trino'],
  /** `FROM orders o, o.items` unnests a column. */
  pathsInFrom: ['bigquery', 'redshift'],
  /** A table's alias can stand for its whole row. */
  rowValues: ['bigquery', 'duckdb', 'postgres'],
  /** A CTE can read itself without the word RECURSIVE. */
  implicitRecursion: ['oracle', 'snowflake', 'sqlite', 'tsql'],
  /** An output that calls a function is named after it. */
  functionNamesOutput: ['postgres', 'redshift'],
} as const satisfies Record<string, Dialect[]>;

export function has(dialect: Dialect, trait: keyof typeof TRAITS): boolean {
  return (TRAITS[trait] as readonly Dialect[]).includes(dialect);
}
