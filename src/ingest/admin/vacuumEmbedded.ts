import { sql } from '../../db/sql';
import type { Ingest } from '../Ingest';

/** The embedded database has no autovacuum. This makes a chore that vacuums it if it was written. */
export function vacuumEmbedded({ db }: Ingest): () => Promise<void> {
  let vacuumedAt: number | undefined;
  return async () => {
    if (!db.embedded) return;
    const [{ number }] = await db.query<{ number: number }>(sql`SELECT number FROM revision`);
    if (number !== (vacuumedAt ??= number)) await db.execute(sql`VACUUM`);
    vacuumedAt = number;
  };
}
