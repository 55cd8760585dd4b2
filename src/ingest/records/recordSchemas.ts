import { z } from 'zod';
import { quote } from '../../model/errors';
import { limits } from '../../model/limits';
import { parseTime } from '../../model/parseTime';
import { DEFAULT_SCOPE, SQL_CLAUSES } from '../../model/records';
import { isStorable } from '../../model/storableText';
import { didYouMean } from '../../model/suggest';
import { foldUri, uriFault } from '../../model/uri';
import type { UploadRules } from './UploadRules';

export type RecordSchemas = ReturnType<typeof recordSchemas>;
export type ParsedObservation = z.output<RecordSchemas['observation']>;

const text = z.string();
const label = text.refine((it) => it.trim() !== '', 'is empty');
const jsonObject = z.custom<Record<string, unknown>>(isObject, 'must be an object');
const iconUrl = text
  .max(limits.iconUrlLength)
  .refine(
    (it) => /^https?:\/\/\S+$/i.test(it) && URL.canParse(it),
    'must be an http:// or https:// URL',
  );
const time = text.transform(parseTime).pipe(z.date('must be a time like 2026-03-01T09:30:00Z'));

export const scopeSchema = text.refine(
  (it) => Buffer.byteLength(it) <= limits.uriBytes && isStorable(it),
  `must be at most ${limits.uriBytes} bytes, with no NUL or lone surrogate`,
);

/** Open to a source with `openProperties`, like any other, but with a meaning and so a type. */
const TYPED_OPEN_PROPERTIES = {
  subtype: text,
  native_data_type: text,
  normalized_data_type: text,
  ordinal_position: z.int32(),
  alias: text,
  column_kind: text,
  is_dimension: z.boolean(),
};

/** The shapes of records. Every URI comes out folded and rewritten by the aliases. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- zod infers it
export function recordSchemas({ openProperties, rewriteUri }: UploadRules) {
  const uri = text
    .overwrite((it) => rewriteUri(foldUri(it)))
    .refine((it) => !uriFault(it), {
      error: ({ input }) => `is not a valid URI: ${quote(`${input}`)} ${uriFault(`${input}`)}`,
    });
  const container = closed({ uri, name: text, native_type: text, normalized_type: text });
  const supported = {
    type: label,
    name: label,
    ...optional({
      description: text,
      raw_code: text,
      qualified_code: text,
      tags: z.array(text),
      meta: jsonObject,
      database_technology: text,
      table_dependencies: z.array(uri),
      explicit_additional_dependencies: z.array(uri),
      upstream_fields: z.array(uri),
      parent_container: uri,
      parent_container_name: text,
      container_chain: z.array(container),
      icon_url: iconUrl,
    }),
  };
  const open = optional({ ...TYPED_OPEN_PROPERTIES, platform_uri_prefix: uri });
  const entryDetails = { role: text.max(limits.nameLength), clauses: z.array(z.enum(SQL_CLAUSES)) };
  const entries = z.array(
    z.preprocess(
      (entry) => (typeof entry === 'string' ? { uri: entry } : withoutNulls(entry)),
      closed({ uri, ...optional(entryDetails) }),
    ),
  );
  const relationships = optional({
    upstream: entries,
    upstream_fields: entries,
    definers: entries,
    defines: entries,
    members: entries,
    groups: entries,
  });

  return {
    uri,
    observation: closed({
      uri,
      scope: scopeSchema.default(DEFAULT_SCOPE),
      properties: z.preprocess(
        withoutNulls,
        openProperties ? z.looseObject({ ...supported, ...open }) : closed(supported),
      ),
      relationships: z.preprocess(withoutNulls, closed(relationships)).optional(),
    }),
    usage: closed({ user: label, resource: uri, at: time, count: z.int32().min(1).default(1) }),
  };
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `null` means absent. */
export function withoutNulls(value: unknown): unknown {
  if (!isObject(value) || !Object.values(value).includes(null)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, it]) => it !== null));
}

function closed<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const names = issue.keys.slice(0, 10).map(quote).join(', ');
      const suggestion = didYouMean(issue.keys[0], Object.keys(shape));
      return `may not have ${names}.${suggestion}`;
    },
  });
}

function optional<Shape extends z.ZodRawShape>(
  shape: Shape,
): { [Key in keyof Shape]: z.ZodOptional<Shape[Key]> } {
  return z.object(shape).partial().shape as never;
}
