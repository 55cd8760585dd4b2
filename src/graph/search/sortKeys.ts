import { sql, type Sql } from '../../db/sql';
import { asTime } from '../../eql/asTime';
import type { Location } from '../../eql/locateProperty';
import { UserError } from '../../model/errors';
import type { ResourceOrder } from '../../model/parseOrder';
import type { GraphReader } from '../GraphReader';
import type { SortKey } from './Ordering';
import { readProperty } from './readProperty';

export const BY_URI: SortKey = { value: sql`resource.uri`, type: 'text' };

const MOST_PROPERTIES = 10;
/** Keeps cursors short. */
const CHARACTERS_COMPARED = 200;

/** The keys that order resources by their properties. */
export async function sortKeys(graph: GraphReader, orders: ResourceOrder[]): Promise<SortKey[]> {
  if (orders.length > MOST_PROPERTIES) {
    throw new UserError(`Order by at most ${MOST_PROPERTIES} properties, not ${orders.length}.`);
  }
  const keys = orders.map(async ({ property, descending }) =>
    property === 'uri'
      ? [{ ...BY_URI, descending }]
      : keysOf(await readProperty(graph, property), descending),
  );
  return (await Promise.all(keys)).flat();
}

/** Numbers, times, then other text; a list by its first element; absent values last either way. */
function keysOf(location: Location, descending: boolean): SortKey[] {
  if ('column' in location) return [{ value: folded(location.column), type: 'text', descending }];
  const json = sql`jsonb_path_query_first(${location.document}, ${`${location.path}[*]`}::jsonpath)`;
  const ofValue = (key: Sql): Sql => sql`(
    SELECT ${key} FROM (SELECT json, json #>> '{}' FROM (SELECT ${json} OFFSET 0) AS it (json)) AS it (json, text))`;
  const kind = sql`CASE
    WHEN text IS NULL THEN ${descending ? -1 : 3}::int
    WHEN jsonb_typeof(json) = 'number' THEN 0
    WHEN ${asTime(sql`text`)} IS NOT NULL THEN 1
    ELSE 2 END`;
  const amount = sql`CASE
    WHEN jsonb_typeof(json) = 'number' THEN json::numeric
    ELSE coalesce(extract(epoch FROM ${asTime(sql`text`)}), 0) END`;
  return [
    { value: ofValue(kind), type: 'int', descending },
    { value: ofValue(amount), type: 'numeric', descending },
    { value: folded(sql`coalesce(${json} #>> '{}', '')`), type: 'text', descending },
  ];
}

function folded(text: Sql): Sql {
  return sql`lower(left(${text}, ${CHARACTERS_COMPARED})) COLLATE "C"`;
}
