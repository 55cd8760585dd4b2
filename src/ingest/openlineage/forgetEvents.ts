import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';

/** Without this, a deleted source's next event would bring its old lineage back. */
export async function forgetEvents(tx: Transaction, sourceId: number): Promise<void> {
  await tx.execute(sql`DELETE FROM pending_event WHERE source_id = ${sourceId}`);
  await tx.execute(sql`DELETE FROM job_history WHERE source_id = ${sourceId}`);
}
