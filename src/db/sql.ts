import { escapeIdentifier } from 'pg';
import { raw, type Sql } from '../model/sql';

export * from '../model/sql';

/** Lifts a role's limits for a migration, a backup or a restore, as pg_dump does. */
export const NO_TIME_LIMITS = raw('SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;');

export function identifier(name: string): Sql {
  return raw(escapeIdentifier(name));
}
