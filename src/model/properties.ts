import { z } from 'zod';
import { checkedList } from './checkedList';
import * as derived from './derivations';
import { didYouMean, quote } from './errors';
import { healthProperty } from './health';
import { kindOf, KINDS } from './kinds';
import { limits } from './limits';
import { HEALTHS } from './records';
import { sql } from './sql';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An object with no other keys. Its message names the first that are there, and what was meant. */
export function closed<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const names = issue.keys.slice(0, 10).map(quote).join(', ');
      const suggestion = didYouMean(issue.keys[0], Object.keys(shape));
      return `may not have ${names}.${suggestion}`;
    },
  });
}

/** A property that means something to Headwater. Any other is only stored and searched. */
interface KnownProperty {
  /** What a source must send. It is given the shape of a URI, which depends on the aliases. */
  shape?: (uri: z.ZodString) => z.ZodType;
  /** Only a source with `openProperties` may send it. */
  open?: true;
  /** Where it holds URIs, whose letter case means nothing: itself (`''`), or a key of its items. */
  uris?: string;
  /** Keys within it that are known too. */
  keys?: string[];
  /** It is kept in the column of its name in `resource`. */
  column?: true;
  derive?: derived.Derivation;
  /** The kind of record that it is derived from, which a graph may have none of. */
  needs?: 'usage' | 'checks';
  /** The values that Headwater gives it. */
  values?: readonly string[];
  /**
   * Sources used this name freely before it had a meaning, and still may. So a value that they send
   * wins over a derived one, its shape is not checked if they have `openProperties`, and a query
   * that names something like it is not refused as a misspelling.
   */
  unreserved?: true;
}

const text = (): z.ZodString => z.string();
const label = (): z.ZodString => z.string().refine((it) => it.trim() !== '', 'is empty');
const URI = { shape: (uri: z.ZodString) => uri, uris: '' };
const USAGE = { unreserved: true, needs: 'usage' } as const;
const URIS = { shape: (uri: z.ZodString) => checkedList(uri), uris: '' };

/** Uploads, EQL and the suggestions for a misspelt name all follow from this. */
export const PROPERTIES = {
  uri: { column: true, uris: '' },
  type: { column: true, shape: label },
  name: { column: true, shape: label },

  observed: { derive: () => sql`to_jsonb(resource.observed)` },
  first_observed: { derive: derived.firstObserved },
  last_observed: { derive: derived.lastObserved },
  sources: { derive: derived.sources },

  normalized_type: {
    unreserved: true,
    shape: () => z.enum(KINDS),
    values: KINDS,
    derive: () => sql`to_jsonb(${kindOf()})`,
  },
  owners: { unreserved: true, shape: () => checkedList(label()), derive: derived.owners },
  deprecated: { unreserved: true, shape: () => z.boolean(), derive: derived.deprecated },
  expression: { unreserved: true, shape: text },
  health: { unreserved: true, needs: 'checks', values: HEALTHS, derive: healthProperty },
  dependent_count: { unreserved: true, derive: derived.dependentCount },
  last_used: { ...USAGE, derive: derived.lastUsed },
  uses_14d: { ...USAGE, derive: derived.uses(14) },
  uses_30d: { ...USAGE, derive: derived.uses(30) },
  uses_60d: { ...USAGE, derive: derived.uses(60) },
  users_14d: { ...USAGE, derive: derived.users(14) },
  users_30d: { ...USAGE, derive: derived.users(30) },
  users_60d: { ...USAGE, derive: derived.users(60) },
  total_impressions_14d: { ...USAGE, derive: derived.ofPowerBi(derived.uses(14)) },
  total_impressions_30d: { ...USAGE, derive: derived.ofPowerBi(derived.uses(30)) },
  total_impressions_60d: { ...USAGE, derive: derived.ofPowerBi(derived.uses(60)) },
  distinct_impressions_users_14d: { ...USAGE, derive: derived.ofPowerBi(derived.users(14)) },
  distinct_impressions_users_30d: { ...USAGE, derive: derived.ofPowerBi(derived.users(30)) },
  distinct_impressions_users_60d: { ...USAGE, derive: derived.ofPowerBi(derived.users(60)) },

  description: { shape: text },
  raw_code: { shape: text },
  qualified_code: { shape: text },
  tags: { shape: () => checkedList(z.string()) },
  meta: {
    shape: () => z.custom<Record<string, unknown>>(isObject, 'must be an object'),
    keys: ['owner'],
  },
  database_technology: { shape: text },
  table_dependencies: URIS,
  explicit_additional_dependencies: URIS,
  upstream_fields: URIS,
  parent_container: URI,
  parent_container_name: { shape: text, derive: derived.parentName },
  container_chain: {
    shape: (uri) =>
      checkedList(closed({ uri, name: text(), native_type: text(), normalized_type: text() })),
    uris: 'uri',
  },
  icon_url: {
    shape: () =>
      text()
        .max(limits.iconUrlLength)
        .refine(
          (it) => /^https?:\/\/\S+$/i.test(it) && URL.canParse(it),
          'must be an http:// or https:// URL',
        ),
  },

  subtype: { open: true, shape: text },
  native_owners: { open: true },
  sql_dialect: { open: true },
  platform_uri_prefix: { open: true, ...URI },
  native_data_type: { open: true, shape: text },
  normalized_data_type: { open: true, shape: text },
  ordinal_position: { open: true, shape: () => z.int32() },
  alias: { open: true, shape: text },
  column_kind: { open: true, shape: text },
  is_dimension: { open: true, shape: () => z.boolean() },
} as const satisfies Record<string, KnownProperty>;

export const KNOWN_PROPERTIES = new Map<string, KnownProperty>(Object.entries(PROPERTIES));

type Declared = typeof PROPERTIES;

/** The properties of a valid observation. */
export type SentProperties = { type: string; name: string } & {
  -readonly [Name in keyof Declared]?: Declared[Name] extends { unreserved: true }
    ? unknown
    : Declared[Name] extends {
          shape: (uri: never) => z.ZodType<infer Value>;
        }
      ? Value
      : unknown;
};

/** Whether a property's path, such as `container_chain.uri`, leads to URIs. */
export function holdsUris([name, ...keys]: string[]): boolean {
  return KNOWN_PROPERTIES.get(name)?.uris === keys.join('.');
}
