import type { Database } from '../../db/Database';
import { sql } from '../../db/sql';

/** How long a run that a client feeds in batches may wait for the next one. */
export const IDLE_LEASE = '1 hour';
const BUSY_LEASE = '15 seconds';
const RENEWAL_MILLISECONDS = 3_000;

/** The lease that a run opens with. One that this process finishes itself must not outlive it. */
export function firstLease(db: Database, fedByClient = false): string {
  return fedByClient || db.embedded ? IDLE_LEASE : BUSY_LEASE;
}

/**
 * Holds a short lease on a run while this process works on it, so that if the process dies another
 * soon fails the run. The embedded database has no other process, and fails its runs at start-up.
 */
export async function whileLeased<Result>(
  db: Database,
  runId: number,
  work: () => Promise<Result>,
): Promise<Result> {
  if (db.embedded) return work();
  // The row is locked while the run is applied, and nobody fails a locked run.
  const renew = (): Promise<unknown> =>
    db.execute(sql`
      UPDATE run SET leased_until = now() + ${BUSY_LEASE}::interval
      WHERE id = (SELECT id FROM run WHERE id = ${runId} FOR UPDATE SKIP LOCKED)`);
  await renew();
  const timer = setInterval(() => renew().catch(() => {}), RENEWAL_MILLISECONDS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}
