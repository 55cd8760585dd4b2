import type { Sql } from '../../db/sql';

/** A few resources among which the first of a long list are likely to be, so that only they are sorted. */
export interface Shortlist {
  /** Selects their ids. */
  candidates: Sql;
  /** Whether all that is left out comes after the row with these sort keys. */
  covers(position: string[]): boolean;
}
