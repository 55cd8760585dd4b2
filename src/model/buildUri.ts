import { foldUri } from './uri';

/** A warehouse: its technology, and the host or account that tells it from others of its kind. */
export interface Platform {
  technology: string;
  /** Left out, `default`. BigQuery has none. */
  id?: string;
}

/** Leave out `table` for a schema's URI, and `schema` too for a database's. */
export interface RelationName {
  database?: string | null;
  schema?: string | null;
  table?: string | null;
}

export function platformUri({ technology, id = 'default' }: Platform): string {
  const prefix = foldUri(technology);
  return prefix === 'bigquery' ? prefix : foldUri(`${prefix}.${id}`);
}

/** Every connector names warehouse objects here, so that they meet in one resource. */
export function relationUri(platform: Platform, { database, schema, table }: RelationName): string {
  const hasOneLevel = foldUri(platform.technology) === 'mysql';
  const names = hasOneLevel ? [schema || database, table] : [database, schema, table];
  return childUri(platformUri(platform), ...names.filter((name): name is string => !!name));
}

export function columnUri(tableUri: string, name: string): string {
  return childUri(tableUri, 'column', name);
}

export function userUri(email: string): string {
  return foldUri(`user_account.${email.trim().replaceAll('@', '_at_')}`);
}

/** Appends names to a URI, each as one part. */
export function childUri(prefix: string, ...names: string[]): string {
  return foldUri([prefix, ...names.map(escapeName)].join('.'));
}

/** Escapes what would split a name in two, and what a URI may not hold or end in. */
function escapeName(name: string): string {
  return name.replace(/[%.\p{Cc}]|\s$/gu, (character) =>
    character === '.' ? '%2e' : encodeURIComponent(character),
  );
}
