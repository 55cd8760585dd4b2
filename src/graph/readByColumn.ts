import { identifier, join, sql, type Sql } from '../db/sql';
import type { GraphReader } from './GraphReader';

/** For each column, its values in the order of the rows. */
export type Columns<Row> = { [Name in keyof Row]: Row[Name][] };

/**
 * Reads many short rows as one JSON list for each column, which takes far less time to send and to
 * parse. The reply is counted against the budget only once it has arrived, so `rows` must be bounded.
 */
export async function readByColumn<Row>(
  graph: GraphReader,
  names: (keyof Row & string)[],
  rows: Sql,
): Promise<Columns<Row>> {
  const lists = names.map(identifier).map((it) => sql`coalesce(json_agg(${it}), '[]') AS ${it}`);
  const [columns] = await graph.query<Columns<Row>>(
    sql`SELECT ${join(lists)} FROM (${rows}) AS it`,
  );
  return columns;
}
