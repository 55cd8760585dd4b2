import type { Database } from '../db/Database';

/** What the write path works with, and on whose behalf. */
export interface Ingest {
  db: Database;
  /** Recorded on the runs that this makes. */
  actor?: string;
}
