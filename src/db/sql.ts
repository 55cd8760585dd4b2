import { raw, type Sql } from '@prisma/client/runtime/client';
import { escapeIdentifier } from 'pg';

/** Statements are tagged templates: whatever is interpolated becomes a parameter, or is a fragment. */
export { empty, join, raw, Sql, sqltag as sql } from '@prisma/client/runtime/client';

/** Lifts a role's limits for a migration, a backup or a restore, as pg_dump does. */
export const NO_TIME_LIMITS = raw('SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;');

export function identifier(name: string): Sql {
  return raw(escapeIdentifier(name));
}
