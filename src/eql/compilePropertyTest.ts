import type { GraphView } from '../model/GraphView';
import { parseTime } from '../model/parse';
import { holdsUris, KNOWN_PROPERTIES } from '../model/properties';
import { join, raw, sql, type Sql } from '../model/sql';
import { foldUri } from '../model/uri';
import type { Literal, Property, PropertyTest } from './tree';

type Test<Kind> = Extract<PropertyTest, { kind: Kind }>;

/** A condition on `resource` that is never NULL, so that `not` turns every false into true. */
export function compilePropertyTest(test: PropertyTest, view: GraphView): Sql {
  const location = locateProperty(test.property, view);
  switch (test.kind) {
    case 'present':
      return 'column' in location ? sql`true` : someJson(location, '.type() ? (@ != "null")');
    case 'among':
      return asksForText(test, 'tags') ? hasTag(test) : among(test, location);
    case 'order':
      return order(test, location, view);
    case 'match':
      return match(test, location);
  }
}

/** Whether a test asks that a property be exactly one of some texts. One that is a time has other spellings. */
export function asksForText({ property, values, negated }: Test<'among'>, name: string): boolean {
  const isPlain = (value: Literal): boolean => typeof value === 'string' && !parseTime(value);
  return property.path.join() === name && !negated && values.every(isPlain);
}

/** In the form that the index of tags serves. */
function hasTag({ values }: Test<'among'>): Sql {
  return sql`(resource.properties ? 'tags' AND resource.properties -> 'tags' ?| ${values}::text[])`;
}

function among({ property, values, negated }: Test<'among'>, location: Location): Sql {
  const literals = values.map((value) => asStored(property, value));
  const texts = literals.filter((it) => typeof it === 'string');
  const others = literals.filter((it) => typeof it !== 'string');
  const times = texts.flatMap((text) => parseTime(text) ?? []);
  const not = raw(negated ? 'NOT' : '');

  const conditions = [...new Set(others.map((it) => typeof it))].map((type) => {
    const alike = others.filter((it) => typeof it === type);
    return someJson(location, `[*] ? (${isAmong(alike, negated)})`);
  });
  if (times.length > 0) {
    const isListed = (text: Sql): Sql =>
      sql`${text} = ANY(${texts}) OR (${asTime(text)} = ANY(${times})) IS TRUE`;
    conditions.push(someText(location, (text) => sql`${not} (${isListed(text)})`));
  } else if (texts.length > 0) {
    conditions.push(
      'column' in location
        ? sql`${not} ${location.column} = ANY(${texts})`
        : someJson(location, `[*] ? (${isAmong(texts, negated)})`),
    );
  }
  if (conditions.length > 0) return sql`(${join(conditions, ' OR ')})`;
  if (!negated) return sql`false`;
  return 'column' in location ? sql`true` : someJson(location, '[*] ? (@ != null)');
}

/** An SQL/JSON predicate. It is unknown for a value of another type, but not for a JSON null. */
function isAmong(literals: Literal[], negated: boolean): string {
  const listed = literals.map((it) => `@ == ${JSON.stringify(it)}`).join(' || ');
  return negated ? `@ != null && !(${listed})` : listed;
}

function order(
  { property, operator, value }: Test<'order'>,
  location: Location,
  { asOf }: GraphView,
): Sql {
  if (typeof value === 'object') {
    const time = sql`coalesce(${asOf}, now()) + make_interval(hours => ${value.hours})`;
    return someText(location, (text) => sql`(${asTime(text)} ${raw(operator)} ${time}) IS TRUE`);
  }
  const literal = asStored(property, value);
  if (typeof literal !== 'string') return someJson(location, `[*] ? (@ ${operator} ${literal})`);
  const time = parseTime(literal);
  return someText(location, (text) =>
    time
      ? sql`(${asTime(text)} ${raw(operator)} ${time}) IS TRUE`
      : sql`${text} COLLATE "C" ${raw(operator)} ${literal}`,
  );
}

/** A URI's letter case means nothing, but folding a pattern would turn `\D` into `\d`. */
function match({ property, operator, pattern }: Test<'match'>, location: Location): Sql {
  const anyCase =
    holdsUris(property.path) && foldUri(pattern) !== pattern && !operator.endsWith('*');
  const matches = raw(anyCase ? `${operator}*` : operator);
  return someText(location, (text) => {
    const subject = anyCase || operator.endsWith('*') ? sql`${text} COLLATE "default"` : text;
    return sql`${subject} ${matches} ${pattern}`;
  });
}

function someJson(location: Location, filter: string): Sql {
  if ('column' in location) return sql`false`;
  return sql`(${location.document} @? ${location.path + filter}::jsonpath) IS TRUE`;
}

function someText(location: Location, passes: (text: Sql) => Sql): Sql {
  if ('column' in location) return passes(location.column);
  const texts = `${location.path}[*] ? (@.type() == "string")`;
  return sql`EXISTS (
    SELECT FROM jsonb_path_query(${location.document}, ${texts}::jsonpath) AS item
    WHERE ${passes(sql`(item #>> '{}')`)})`;
}

function asStored(property: Property, value: Literal): Literal {
  return typeof value === 'string' && holdsUris(property.path) ? foldUri(value) : value;
}

/** Where a row named `resource` keeps a property. */
export type Location =
  | { column: Sql }
  | {
      document: Sql;
      /** An SQL/JSON path. Being lax, it looks into lists on its way. */
      path: string;
    };

export function locateProperty({ path }: Pick<Property, 'path'>, view: GraphView): Location {
  const [name, ...keys] = path;
  const { column, derive, unreserved } = KNOWN_PROPERTIES.get(name) ?? {};
  if (column && keys.length === 0) return { column: raw(`resource.${name}`) };
  if (!derive) return { document: sql`resource.properties`, path: jsonPath(path) };
  const derived = derive(view);
  const document = unreserved
    ? sql`coalesce(resource.properties -> ${name}::text, ${derived})`
    : derived;
  return { document, path: jsonPath(keys) };
}

export function jsonPath(keys: string[]): string {
  return ['$', ...keys.map((key) => JSON.stringify(key))].join('.');
}

const CLOCK = String.raw`([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,9})?)?`;
const ZONE = String.raw`Z|UTC|[+-](0\d|1[0-5])(:?[0-5]\d)?`;
const TIME = String.raw`^[1-9]\d{3}-\d\d-\d\d([T ]${CLOCK}( ?(${ZONE}))?)?$`;

/**
 * Text as a time, in UTC unless it names a zone, or NULL if it is none. A cast that fails would fail
 * the statement, so `datetime()`, which fails quietly, first rules out dates such as 30 February.
 */
export function asTime(text: Sql): Sql {
  return sql`CASE
    WHEN ${text} COLLATE "C" ~ ${TIME} AND to_jsonb(left(${text}, 10)) @? '$.datetime()'
    THEN (${text} || CASE WHEN substr(${text}, 11) ~ '[ZU+-]' THEN '' ELSE ' Z' END)::timestamptz
  END`;
}
