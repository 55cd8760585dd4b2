import { sql, type Sql } from '../model/sql';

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
