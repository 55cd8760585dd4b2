import type { Transaction } from '../../db/Database';
import { raw, sql } from '../../db/sql';

const FEW_ROWS = 500;

/**
 * Analyses a table that a write has changed by a tenth or more. Autovacuum would come too late for
 * the statements that follow, and the embedded database has none.
 */
export async function refreshStatistics(
  tx: Transaction,
  table: string,
  written: number,
): Promise<void> {
  if (written < FEW_ROWS) return;
  const [{ known }] = await tx.query<{ known: number }>(
    sql`SELECT reltuples AS known FROM pg_class WHERE oid = ${table}::regclass`,
  );
  if (written * 10 < known) return;
  await tx.execute(sql`
    SET LOCAL default_statistics_target = 100;
    ANALYZE (SKIP_LOCKED) ${raw(table)};
    SET LOCAL default_statistics_target = 10`);
}
