import { hash } from 'node:crypto';
import { z } from 'zod';
import { empty, join, raw, sql, type Sql } from '../../db/sql';
import { asTime, type Location } from '../../eql/compilePropertyTest';
import { UserError } from '../../model/errors';
import type { ResourceOrder } from '../../model/parse';
import { toStorable } from '../../model/storableText';
import type { GraphReader } from '../GraphReader';
import { Pager } from '../paging';
import { readProperty } from './readEql';

/** One step of an order, for a row named `resource`. It is never NULL. */
export interface SortKey {
  value: Sql;
  /** Makes the key from the value, where several keys share one that is costly. */
  derive?(value: Sql): Sql;
  type: 'int' | 'numeric' | 'text';
  descending?: boolean;
}

const IN_CURSOR = {
  int: z.string().regex(/^-?\d{1,9}$/),
  numeric: z.string().regex(/^-?\d{1,400}(\.\d{1,400})?$/),
  text: z.string().overwrite(toStorable),
};

/** A total order, with the cursors that continue it. Its keys are columns named `sort_0` onward. */
export class Ordering {
  readonly pager: Pager<string[]>;
  /** What it needs of `resource`. */
  readonly columns: Sql;
  /** Selects `id` and the keys from `match`, which has those columns. */
  readonly keyed: Sql;
  readonly orderBy: Sql;
  /** A row's keys as a cursor holds them. */
  readonly position: Sql;

  /** `request` is whatever tells this order from another, whose cursors it must refuse. */
  constructor(
    private readonly keys: SortKey[],
    request: unknown,
  ) {
    const list = `resources ${hash('sha256', JSON.stringify(request)).slice(0, 8)}`;
    const position = z.tuple(keys.map(({ type }) => IN_CURSOR[type]) as [z.ZodString]);
    this.pager = new Pager<string[]>(list, position);
    const values = [...new Set(keys.map(({ value }) => value))];
    const nameOf = (value: Sql): Sql => raw(`value_${values.indexOf(value)}`);
    this.columns = join(values.map((value) => sql`${value} AS ${nameOf(value)}`));
    const derived = keys.map(({ value, derive }) => derive?.(nameOf(value)) ?? nameOf(value));
    // OFFSET 0 has a shared value worked out once, but keeps an index from giving the order.
    this.keyed = sql`
      SELECT id, ${join(derived.map((key, i) => sql`${key} AS ${column(i)}`))}
      FROM (SELECT id, ${join(values.map(nameOf))} FROM match
        ${values.length < keys.length ? sql`OFFSET 0` : empty}) AS match`;
    this.orderBy = join(
      keys.map((key, i) => sql`${column(i)} ${raw(key.descending ? 'DESC' : '')}`),
    );
    this.position = sql`ARRAY[${join(keys.map((_, i) => sql`${column(i)}::text`))}]`;
  }

  /** The condition that a row comes after a position, in a form that can start an index scan. */
  after(position: string[] | undefined): Sql {
    if (!position) return sql`true`;
    return this.keys.reduceRight(
      (laterKeys, { type, descending }, i) => {
        const [beyond, value] = [descending ? '<' : '>', sql`${position[i]}::${raw(type)}`];
        return sql`${column(i)} ${raw(`${beyond}=`)} ${value}
          AND (${column(i)} ${raw(beyond)} ${value} OR ${laterKeys})`;
      },
      sql`false`,
    );
  }
}

function column(index: number): Sql {
  return raw(`sort_${index}`);
}

export const BY_URI: SortKey = { value: sql`resource.uri`, type: 'text' };

const MOST_PROPERTIES = 10;
/** Keeps cursors short. */
const CHARACTERS_COMPARED = 200;

/** The keys that order resources by their properties. `among` selects their ids. */
export async function sortKeys(
  graph: GraphReader,
  orders: ResourceOrder[],
  among: Sql,
): Promise<SortKey[]> {
  if (orders.length > MOST_PROPERTIES) {
    throw new UserError(`Order by at most ${MOST_PROPERTIES} properties, not ${orders.length}.`);
  }
  const keys = orders.map(async ({ property, descending }) =>
    property === 'uri'
      ? [{ ...BY_URI, descending }]
      : keysOf(await readProperty(graph, property, among), descending),
  );
  return (await Promise.all(keys)).flat();
}

/** Numbers, times, then other text; a list by its first element; absent values last either way. */
function keysOf(location: Location, descending: boolean): SortKey[] {
  if ('column' in location) return [{ value: folded(location.column), type: 'text', descending }];
  const value = sql`jsonb_path_query_first(${location.document}, ${`${location.path}[*]`}::jsonpath)`;
  const textOf = (json: Sql): Sql => sql`(${json} #>> '{}')`;
  const kind = (json: Sql): Sql => sql`CASE
    WHEN jsonb_typeof(${json}) = 'number' THEN 0
    WHEN ${textOf(json)} IS NULL THEN ${descending ? -1 : 3}::int
    WHEN ${asTime(textOf(json))} IS NOT NULL THEN 1
    ELSE 2 END`;
  const amount = (json: Sql): Sql => sql`CASE
    WHEN jsonb_typeof(${json}) = 'number' THEN ${json}::numeric
    ELSE coalesce(extract(epoch FROM ${asTime(textOf(json))}), 0) END`;
  const text = (json: Sql): Sql => folded(sql`coalesce(${textOf(json)}, '')`);
  return [
    { value, derive: kind, type: 'int', descending },
    { value, derive: amount, type: 'numeric', descending },
    { value, derive: text, type: 'text', descending },
  ];
}

function folded(text: Sql): Sql {
  return sql`lower(left(${text}, ${CHARACTERS_COMPARED})) COLLATE "C"`;
}
