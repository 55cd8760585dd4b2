import type { Transaction } from '../../db/Database';
import { raw, sql, type Sql } from '../../db/sql';

/**
 * Keeps a result until the transaction ends, and answers its size. It is analysed, so that the
 * same statements get index look-ups for one record and hash joins for a million.
 */
export async function createTemp(tx: Transaction, name: string, select: Sql): Promise<number> {
  const rows = await tx.execute(sql`CREATE TEMP TABLE ${raw(name)} ON COMMIT DROP AS ${select}`);
  await tx.execute(sql`ANALYZE ${raw(name)}`);
  return rows;
}
