import { hash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../model/errors';
import type { Database, Transaction } from './Database';
import { raw, sql } from './sql';

const MIGRATIONS = join(__dirname, '../../prisma/migrations');
const PRISMA_MIGRATE_LOCK = 72707369;

/**
 * Applies prisma/migrations as `prisma migrate deploy` would, with the same lock and the same
 * record, but without its native engine, which cannot be downloaded everywhere.
 */
export async function migrate(db: Database): Promise<void> {
  const known = readdirSync(MIGRATIONS)
    .filter((name) => /^\d/.test(name))
    .sort();
  await db.transaction(async (tx) => {
    await tx.execute(sql`SELECT pg_advisory_xact_lock(${PRISMA_MIGRATE_LOCK})`);
    const applied = await appliedMigrations(tx);
    const newer = applied.find((name) => !known.includes(name));
    if (newer) {
      throw new UserError(
        `The database has the migration "${newer}", which this version does not know. ` +
          'Upgrade Headwater, or give it a database of its own.',
      );
    }
    for (const name of known) if (!applied.includes(name)) await apply(tx, name);
  });
}

async function appliedMigrations(tx: Transaction): Promise<string[]> {
  await tx.execute(sql`
    CREATE TABLE IF NOT EXISTS _prisma_migrations (
      id varchar(36) PRIMARY KEY,
      checksum varchar(64) NOT NULL,
      finished_at timestamptz,
      migration_name varchar(255) NOT NULL,
      logs text,
      rolled_back_at timestamptz,
      started_at timestamptz NOT NULL DEFAULT now(),
      applied_steps_count integer NOT NULL DEFAULT 0)`);
  const rows = await tx.query<{ name: string }>(
    sql`SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL`,
  );
  return rows.map(({ name }) => name);
}

async function apply(tx: Transaction, name: string): Promise<void> {
  const script = readFileSync(join(MIGRATIONS, name, 'migration.sql'), 'utf8');
  await tx.execute(raw(script)).catch((error) => {
    throw new UserError(
      `The migration "${name}" failed and changed nothing (${messageOf(error)}). ` +
        'Headwater needs a database of its own, owned by its user.',
    );
  });
  await tx.execute(sql`
    INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
    VALUES (${randomUUID()}, ${hash('sha256', script)}, ${name}, now(), 1)`);
}
