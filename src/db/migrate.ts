import { hash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { escapeLiteral } from 'pg';
import { messageOf, UserError } from '../model/errors';
import { checkWritable, prepareSchema } from './checkRights';
import type { Database, Transaction } from './Database';
import { SCHEMA_CHOSEN } from './localSettings';
import { NO_TIME_LIMITS, raw, sql } from './sql';

const PRISMA_MIGRATE_LOCK = 72707369;

/**
 * Applies prisma/migrations as `prisma migrate deploy` would, with the same lock and the same
 * record, but without its native engine, which cannot be downloaded everywhere.
 */
export async function migrate(db: Database, schema?: string): Promise<void> {
  await checkWritable(db);
  const known = readMigrations();
  await db.transaction(
    async (tx) => {
      await prepareSchema(tx, schema);
      await ensureRecord(tx);
      const applied = await appliedMigrations(tx);
      if (applied.length === 0) {
        await tx.execute(
          raw(`COMMENT ON TABLE _prisma_migrations IS ${escapeLiteral(SCHEMA_CHOSEN)}`),
        );
      }
      const newer = applied.find((name) => !known.has(name));
      if (newer) {
        throw new UserError(
          `The database has the migration "${newer}", which this version does not know. ` +
            'Upgrade Headwater, or give it a database of its own.',
        );
      }
      for (const [name, script] of known)
        if (!applied.includes(name)) await apply(tx, name, script);
    },
    db.beginLocked(PRISMA_MIGRATE_LOCK, NO_TIME_LIMITS),
  );
}

async function ensureRecord(tx: Transaction): Promise<void> {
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
}

export async function appliedMigrations(tx: Transaction): Promise<string[]> {
  const rows = await tx.query<{ name: string }>(
    sql`SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL ORDER BY 1`,
  );
  return rows.map(({ name }) => name);
}

async function apply(tx: Transaction, name: string, script: string): Promise<void> {
  await tx.execute(raw(script)).catch((error) => {
    if (error.code?.startsWith('53')) throw error;
    throw new UserError(
      `The migration "${name}" failed and changed nothing (${messageOf(error)}). ` +
        'Headwater needs a schema or a database of its own, owned by its user.',
    );
  });
  await tx.execute(sql`
    INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
    VALUES (${randomUUID()}, ${hash('sha256', script)}, ${name}, now(), 1)`);
}

const FOLDER = join(__dirname, '../../prisma/migrations');

/** The scripts in prisma/migrations by name, in the order that they apply. */
export function readMigrations(): Map<string, string> {
  const names = readdirSync(FOLDER).filter((name) => /^\d/.test(name));
  const read = (name: string): string => readFileSync(join(FOLDER, name, 'migration.sql'), 'utf8');
  return new Map(names.sort().map((name) => [name, read(name)]));
}
