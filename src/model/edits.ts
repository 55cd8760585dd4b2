import { z } from 'zod';
import { checkedList } from './checkedList';
import { didYouMean, quote, UserError } from './errors';
import { isObject } from './properties';

/** A change to the properties of a resource, as a person asks for it. */
export interface PropertyEdit {
  set?: unknown;
  unset?: string[] | null;
  addTags?: string[] | null;
  removeTags?: string[] | null;
}

export type LineageEdit = 'ADD' | 'HIDE' | 'RESET';

/**
 * What a resource's edits add up to, flat so that each entry can be replaced or shared alone. The keys
 * are `description`, `owners`, `deprecated`, `meta.KEY`, and `tags.TAG`, which is false for a tag that
 * has been taken away.
 */
export type Entries = Record<string, unknown>;

/** A checked edit: the entries to set, and null for each to forget. The key `tags` stands for all tags. */
export type EntryChange = Entries;

const name = z.string().trim().min(1);

const SHAPES: Record<string, { shape: z.ZodType; expected: string }> = {
  description: { shape: z.string(), expected: 'text' },
  owners: {
    shape: checkedList(name).transform((owners) => [...new Set(owners)]),
    expected: 'a list of names, such as ["finance@example.com"]',
  },
  deprecated: { shape: z.boolean(), expected: 'true or false' },
};

/** Checks an edit, and returns what it does to the entries of a resource. */
export function parseEdit({ set, unset, addTags, removeTags }: PropertyEdit): EntryChange {
  for (const key of unset ?? []) if (key !== 'tags') checkKey(key);
  const entries = [
    ...(unset ?? []).map((key) => [key, null] as const),
    ...valuesIn(set ?? {}).map(([key, value]) => [key, parseValue(key, value)] as const),
    ...(addTags ?? []).map((tag) => [tagKey(tag), true] as const),
    ...(removeTags ?? []).map((tag) => [tagKey(tag), false] as const),
  ];
  if (entries.length === 0) {
    throw new UserError('The edit is empty. Give something to set or unset, or a tag.');
  }
  const clash = findClash(entries);
  if (clash) throw new UserError(`The edit says two different things of ${clash}.`);
  return Object.fromEntries(entries);
}

/** Names a property or a tag that has two different values among some entries, if one does. */
export function findClash(entries: (readonly [string, unknown])[]): string | undefined {
  const last = new Map(entries);
  const clash = entries.find(
    ([key, value]) =>
      value !== last.get(key) && JSON.stringify(value) !== JSON.stringify(last.get(key)),
  );
  return clash && describeKey(clash[0]);
}

function describeKey(key: string): string {
  return key.startsWith('tags.') ? `the tag ${quote(key.slice('tags.'.length))}` : quote(key);
}

/** `{"meta": {"team": "sales"}}` is another way to write `{"meta.team": "sales"}`. */
function valuesIn(set: unknown): [string, unknown][] {
  if (!isObject(set)) {
    throw new UserError('"set" must be an object, such as {"description": "Each order."}.');
  }
  return Object.entries(set).flatMap(([key, value]): [string, unknown][] =>
    key === 'meta' && isObject(value)
      ? Object.entries(value).map(([inner, it]) => [`meta.${inner}`, it])
      : [[key, value]],
  );
}

function parseValue(key: string, value: unknown): unknown {
  if (key === 'tags') throw new UserError('Tags cannot be set as a whole. Add or remove each.');
  checkKey(key);
  if (value === null || value === undefined) {
    throw new UserError(
      `${quote(key)} cannot be null. Unset it to show what the sources say, or set an empty value.`,
    );
  }
  if (value === Infinity || value === -Infinity) {
    throw new UserError(`${quote(key)} is too large a number. Set it as text.`);
  }
  if (key.startsWith('meta.')) return value;
  const { shape, expected } = SHAPES[key];
  const { data, success } = shape.safeParse(value);
  if (success) return data;
  const found = JSON.stringify(value).slice(0, 200);
  throw new UserError(`${quote(key)} must be ${expected}, but is ${found}.`);
}

function checkKey(key: string): void {
  if (Object.hasOwn(SHAPES, key)) return;
  const [first, metaKey, ...deeper] = key.split('.');
  if (first !== 'meta' || !metaKey?.trim()) {
    throw new UserError(
      `${quote(key)} cannot be edited.${didYouMean(key, Object.keys(SHAPES))} ` +
        'An edit takes description, owners, deprecated and meta.KEY.',
    );
  }
  if (deeper.length > 0) {
    const whole = quote(`meta.${metaKey}`);
    throw new UserError(`${quote(key)} cannot be edited alone. Edit ${whole} as a whole.`);
  }
}

function tagKey(text: string): string {
  if (text.trim() === '') throw new UserError('A tag cannot be empty.');
  return `tags.${text}`;
}
