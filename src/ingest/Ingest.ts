import type { Database } from '../db/Database';
import type { SqlAnalyzer } from '../sql/SqlAnalyzer';

/** What the write path works with, and on whose behalf. */
export interface Ingest {
  db: Database;
  analyzer: SqlAnalyzer;
  /** Recorded on the runs that this makes. */
  actor?: string;
  /** Takes the failures that no request hears of. */
  log?: { warn(facts: object, message: string): void };
}
