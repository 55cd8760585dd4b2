import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';

export interface Revision {
  number: number;
  at: Date;
}

/** Under the write lock, so that numbers and times rise together even if the clock steps back. */
export async function nextRevision(tx: Transaction): Promise<Revision> {
  const [revision] = await tx.query<Revision>(sql`
    UPDATE revision SET number = number + 1,
      at = greatest(date_trunc('milliseconds', clock_timestamp()), at + interval '1 millisecond')
    RETURNING number, at`);
  return revision;
}
