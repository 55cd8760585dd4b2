import { sql, type Sql } from '../../db/sql';
import { selectIds } from '../../model/idsInSql';
import type { ResourceOrder } from '../../model/parse';
import { KNOWN_PROPERTIES } from '../../model/properties';
import type { GraphReader } from '../GraphReader';
import { viewOf } from '../timeframe';
import { readPairs } from '../walks/readPairs';
import type { Shortlist } from './Shortlist';

const MOST_USED = 1_000;
/** With more than this many, ties have made the list too long to save anything. */
const LONGEST = 20_000;

/**
 * For a list that has the most used first. One pass over the usage finds those several times sooner than
 * a look-up for each resource does. `isListed` is the condition on `resource`.
 */
export async function* shortlistByUse(
  graph: GraphReader,
  { property, descending }: ResourceOrder,
  isListed: Sql,
): AsyncGenerator<Shortlist> {
  const totals = KNOWN_PROPERTIES.get(property)?.derive?.totals;
  if (!totals || !descending || graph.asOf) return;
  const [ids, amounts] = await readPairs(
    graph,
    sql`
      SELECT id, least(total, ${2 ** 31 - 1})::int FROM (
        ${totals(viewOf(graph))} ORDER BY 2 DESC FETCH FIRST (${MOST_USED}::int) ROWS WITH TIES
      ) AS it (id, total) LIMIT ${LONGEST + 1}`,
  );
  if (ids.length < MOST_USED || ids.length > LONGEST) return;
  const least = Math.min(...amounts);
  // A value that a source sends stands in for the derived one.
  const withOwnValue = sql`SELECT id FROM resource WHERE ${isListed} AND properties ? ${property}`;
  yield {
    candidates: sql`${selectIds(ids)} UNION ALL ${withOwnValue}`,
    covers: ([sort, amount]) => sort === '0' && Number(amount) > least,
  };
}
