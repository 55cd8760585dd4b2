import type { Queryable } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';

/** Pair i is `firsts[i]` and `seconds[i]`. */
export type Pairs = [firsts: Int32Array, seconds: Int32Array];

/** Reads pairs of ids as bytes, which takes a tenth of the time and memory of rows or JSON. */
export async function readPairs(db: Queryable, pairs: Sql): Promise<Pairs> {
  const [{ firsts, seconds }] = await db.query<{ firsts: Buffer; seconds: Buffer }>(sql`
    SELECT coalesce(string_agg(int4send(first), ''), '') AS firsts,
           coalesce(string_agg(int4send(second), ''), '') AS seconds
    FROM (${pairs}) AS pair (first, second)`);
  return [toIds(firsts), toIds(seconds)];
}

/** The same for a statement with one column. */
export async function readIds(db: Queryable, ids: Sql): Promise<Int32Array> {
  const [{ bytes }] = await db.query<{ bytes: Buffer }>(
    sql`SELECT coalesce(string_agg(int4send(id), ''), '') AS bytes FROM (${ids}) AS it (id)`,
  );
  return toIds(bytes);
}

export function joinPairs(parts: Pairs[]): Pairs {
  const length = parts.reduce((sum, [firsts]) => sum + firsts.length, 0);
  const joined: Pairs = [new Int32Array(length), new Int32Array(length)];
  let offset = 0;
  for (const [firsts, seconds] of parts) {
    joined[0].set(firsts, offset);
    joined[1].set(seconds, offset);
    offset += firsts.length;
  }
  return joined;
}

export function toIds(bytes: Buffer): Int32Array {
  const ids = new Int32Array(bytes.length / 4);
  for (let i = 0; i < ids.length; i++) ids[i] = bytes.readInt32BE(4 * i);
  return ids;
}
