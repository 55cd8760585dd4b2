import { randomBytes } from 'node:crypto';
import type { Transaction } from '../../db/Database';
import { raw, sql, type Sql } from '../../db/sql';

/** A kept result, to be used like a table with an alias: `FROM ${rows} AS name`. */
export type Rows = Sql & { count: number };

const FEW_ROWS = 500;
const FEW_BYTES = 500_000;

/**
 * Keeps the result of `select` for the later statements of a transaction. `columns` gives its names
 * and types, and `inputs` roughly how many rows it is made from: with none, it is not run.
 *
 * A small result comes back to this process and goes into each statement as a parameter, since
 * every temporary table leaves dead rows in Postgres's catalog. A large one becomes an analysed
 * temporary table. The planner knows the size of either, so the same statements get index look-ups
 * for one record and hash joins for a million.
 */
export async function keepRows(
  tx: Transaction,
  inputs: number,
  columns: string,
  select: Sql,
): Promise<Rows> {
  if (inputs === 0) return asParameter(columns, '{}', 0);
  if (inputs <= FEW_ROWS) {
    const [{ count, rows }] = await tx.query<{ count: number; rows: string | null }>(sql`
      SELECT count(*)::int, CASE
        WHEN count(*) = 0 THEN '{}'
        WHEN count(*) <= ${FEW_ROWS} AND sum(pg_column_size(item)) <= ${FEW_BYTES}
        THEN array_agg(item)::text END AS rows
      FROM (SELECT to_jsonb(it) AS item FROM (${select}) AS it LIMIT ${FEW_ROWS + 1}) AS items`);
    if (rows !== null) return asParameter(columns, rows, count);
  }
  const table = raw(`kept_${randomBytes(6).toString('hex')}`);
  const count = await tx.execute(sql`CREATE TEMP TABLE ${table} ON COMMIT DROP AS ${select}`);
  await tx.execute(sql`ANALYZE ${table}`);
  return Object.assign(table, { count });
}

/** How many rows `select` gives. With no `inputs`, it is not run. */
export async function countRows(tx: Transaction, inputs: number, select: Sql): Promise<number> {
  if (inputs === 0) return 0;
  const [{ count }] = await tx.query<{ count: number }>(
    sql`SELECT count(*)::int FROM (${select}) AS it`,
  );
  return count;
}

/** The rows stay text, so that no number in them is rounded on the way. */
function asParameter(columns: string, rows: string, count: number): Rows {
  const typed = raw(columns.replace(/uri text/g, 'uri text COLLATE "C"'));
  const select = sql`(
    SELECT kept.* FROM unnest(${rows}::jsonb[]) AS item, jsonb_to_record(item) AS kept (${typed})
    OFFSET 0)`;
  return Object.assign(select, { count });
}
