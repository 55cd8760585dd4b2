import { quote, UserError } from './errors';
import { limits } from './limits';

const PRINTABLE_ASCII = /^[!-~]+$/;
const CONTROL_CHARACTER = /\p{Cc}/u;

/** The one spelling under which a URI is stored and looked up. */
export function foldUri(text: string): string {
  if (PRINTABLE_ASCII.test(text)) return text.toLowerCase();
  // Lower-casing can leave text that is no longer composed, so it is composed last.
  return text.trim().toLowerCase().normalize('NFC');
}

/** Why a folded URI is not valid, as the end of a sentence. */
export function uriFault(uri: string): string | undefined {
  if (uri === '') return 'is empty';
  if (Buffer.byteLength(uri) > limits.uriBytes) return `is longer than ${limits.uriBytes} bytes`;
  if (CONTROL_CHARACTER.test(uri)) return 'holds a control character';
  if (!uri.isWellFormed()) return 'holds a lone surrogate';
  return undefined;
}

export function parseUri(text: string): string {
  const uri = foldUri(text);
  const fault = uriFault(uri);
  if (fault) throw new UserError(`The URI ${quote(text)} ${fault}.`);
  return uri;
}

/** A warehouse: its technology, and the host or account that tells it from others of its kind. */
export interface Platform {
  technology: string;
  /** Left out, `default`. BigQuery has none. */
  id?: string;
}

/** Leave out `table` for a schema's URI, and `schema` too for a database's. */
interface RelationName {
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
