import { z } from 'zod';
import { checkedList } from '../../model/checkedList';
import { didYouMean, quote } from '../../model/errors';
import { limits } from '../../model/limits';
import { parseTime } from '../../model/parse';
import {
  closed,
  isObject,
  KNOWN_PROPERTIES,
  PROPERTIES,
  type SentProperties,
} from '../../model/properties';
import { DEFAULT_SCOPE, HEALTHS, SQL_CLAUSES, TRANSFORMATIONS } from '../../model/records';
import { isStorable } from '../../model/storableText';
import { foldUri, uriFault } from '../../model/uri';
import type { UploadRules } from './UploadRules';

export type RecordSchemas = ReturnType<typeof recordSchemas>;
export type ParsedObservation = z.output<RecordSchemas['observation']>;

const text = z.string();
const label = text.refine((it) => it.trim() !== '', 'is empty');
const time = text.transform(parseTime).pipe(z.date('must be a time like 2026-03-01T09:30:00Z'));

export const scopeSchema = text.refine(
  (it) => Buffer.byteLength(it) <= limits.uriBytes && isStorable(it),
  `must be at most ${limits.uriBytes} bytes, with no NUL or lone surrogate`,
);

/** The shapes of records. Every URI comes out folded and rewritten by the aliases. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- zod infers it
export function recordSchemas({ openProperties, rewriteUri }: UploadRules) {
  const uri = text
    .overwrite((it) => rewriteUri(foldUri(it)))
    .refine((it) => !uriFault(it), {
      error: ({ input }) => `is not a valid URI: ${quote(`${input}`)} ${uriFault(`${input}`)}`,
    });
  const required = { type: PROPERTIES.type.shape(), name: PROPERTIES.name.shape() };
  const known = [...KNOWN_PROPERTIES].flatMap(([name, { shape, open, unreserved }]) =>
    shape && (openProperties ? !unreserved : !open) ? [[name, shape(uri).optional()]] : [],
  );
  const shapes = { ...Object.fromEntries(known), ...required };
  const properties = openProperties ? z.looseObject(shapes) : closed(shapes);
  const entryDetails = {
    role: text.max(limits.nameLength),
    clauses: checkedList(z.enum(SQL_CLAUSES)),
    transformation: z.enum(TRANSFORMATIONS),
  };
  const entries = checkedList(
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
      properties: z.preprocess(withoutNulls, properties as z.ZodType as z.ZodType<SentProperties>),
      relationships: z.preprocess(withoutNulls, closed(relationships)).optional(),
    }),
    usage: closed({ user: label, resource: uri, at: time, count: z.int32().min(1).default(1) }),
    check: closed({
      check: label.max(limits.checkTextLength),
      resource: uri,
      scope: scopeSchema.default(DEFAULT_SCOPE),
      health: text.toLowerCase().pipe(z.enum(HEALTHS)).optional(),
      at: time.optional(),
      message: text.overwrite(shorten).optional(),
    }).refine(({ health, at, message }) => at || !(health || message), {
      path: ['at'],
      error: 'is required with a result, so that the latest one can be told',
    }),
  };
}

/** A failure is worth knowing of even if its stack trace is too long to keep. */
function shorten(message: string): string {
  const most = limits.checkTextLength;
  return message.length > most ? `${message.slice(0, most - 1)}…` : message;
}

/** `null` means absent. */
export function withoutNulls(value: unknown): unknown {
  if (!isObject(value) || !Object.values(value).includes(null)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, it]) => it !== null));
}

function optional<Shape extends z.ZodRawShape>(
  shape: Shape,
): { [Key in keyof Shape]: z.ZodOptional<Shape[Key]> } {
  return z.object(shape).partial().shape as never;
}

const KINDS: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

/** Words zod's own findings as the end of a sentence, like the messages in our schemas. */
export function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is required';
      return `must be ${KINDS[issue.expected]}, but is ${describeValue(issue.input)}`;
    case 'too_big':
      return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}`;
    case 'too_small':
      return `must be at least ${issue.minimum}`;
    case 'invalid_value': {
      const options = issue.values.map(String);
      const suggestion = typeof issue.input === 'string' ? didYouMean(issue.input, options) : '';
      return `must be one of ${options.join(', ')}.${suggestion}`;
    }
    default:
      return undefined;
  }
}

/** For example: `"properties.tags" must be a list, but is the string "pii".` */
export function describeIssue({ path, message }: z.core.$ZodIssue): string {
  const subject = path.length > 0 ? quote(path.join('.')) : 'The record';
  return /[.?]$/.test(message) ? `${subject} ${message}` : `${subject} ${message}.`;
}

function describeValue(value: unknown): string {
  if (typeof value === 'string') return `the string ${quote(value)}`;
  if (typeof value !== 'object' || value === null) return String(value);
  return Array.isArray(value) ? 'a list' : 'an object';
}
