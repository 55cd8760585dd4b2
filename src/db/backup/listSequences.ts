import type { Queryable } from '../Database';
import { sql } from '../sql';
import type { Header } from './format';

/** The sequences of the current schema that have been used. */
export function listSequences(db: Queryable): Promise<Header['sequences']> {
  return db.query(sql`
    SELECT sequencename AS name, last_value::text AS last FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL ORDER BY 1`);
}
