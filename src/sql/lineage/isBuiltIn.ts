import type { Dialect } from '../dialects';
import type { Name } from '../syntax/tree';

const BUILT_IN =
  /^(current_(date|time|timestamp|datetime|user|role|schema|catalog)|(session|system)_user|localtime(stamp)?|sysdate|systimestamp|utc_(date|time|timestamp)|null|true|false)$/i;

const BUILT_IN_OF: Partial<Record<Dialect, RegExp>> = {
  bigquery: /^_(partitiontime|partitiondate|table_suffix|file_name)$/i,
  databricks: /^_metadata$/i,
  duckdb: /^rowid$/i,
  hive: /^(grouping__id|input__file__name)$/i,
  oracle: /^(rownum|rowid|level|user|uid|ora_rowscn|connect_by_is(leaf|cycle))$/i,
  postgres: /^(user|ctid|tableoid|[xc]m(in|ax))$/i,
  redshift: /^user$/i,
  snowflake: /^metadata\$\w+$/i,
  spark: /^(_metadata|grouping__id)$/i,
  sqlite: /^_?rowid_?$/i,
  tsql: /^user$/i,
};

/** A function without parentheses, or a column that the database adds to every table. */
export function isBuiltIn({ kind, text }: Name, dialect: Dialect): boolean {
  return kind === 'word' && (BUILT_IN.test(text) || !!BUILT_IN_OF[dialect]?.test(text));
}
