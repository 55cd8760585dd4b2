import type { Restored } from '../../model/backups';
import { UserError } from '../../model/errors';
import { checkMayCreateSchema } from '../checkRights';
import type { Database, Transaction } from '../Database';
import { readMigrations } from '../readMigrations';
import { identifier, join, NO_TIME_LIMITS, raw, sql, type Sql } from '../sql';
import { type Header, PORTABLE_TEXT } from './format';
import { listSequences } from './listSequences';
import { listTables } from './listTables';
import { loadRows } from './loadRows';
import type { CheckedBackup } from './readBackup';
import { replaceObjects } from './replaceObjects';

const DRAFT = 'headwater_restore';

/**
 * Replaces what the database holds, in one transaction. The backup's own migrations build its tables
 * in a draft schema, its rows go in, and the later migrations run over them as in any upgrade. That
 * is why a backup fits every later release. Readers see the old tables until the draft replaces them.
 */
export function restoreBackup(
  db: Database,
  { path, header }: CheckedBackup,
  force: boolean,
): Promise<Restored> {
  return db.write(async (tx) => {
    await tx.execute(NO_TIME_LIMITS);
    await checkMayCreateSchema(tx, 'the schema that a restore works in');
    if (!force) await refuseIfUsed(tx);
    const sequences = await listSequences(tx);
    const home = await enterDraft(tx);

    await applyMigrations(tx, (name) => header.migrations.includes(name));
    const loaded = await loadRows(tx, path);
    await advanceSequences(tx, header.sequences);
    await applyMigrations(tx, (name) => !header.migrations.includes(name));

    // No id is given out twice, so an upload that is under way cannot feed another's run.
    await advanceSequences(tx, sequences);
    await settle(tx, identifier(home));
    await keepKeys(tx, identifier(home));
    await tx.execute(sql`ANALYZE ${join((await listTables(tx)).map(({ id }) => id))}`);
    await replaceObjects(tx, DRAFT, home);
    return { ...loaded, createdAt: header.createdAt };
  });
}

/** Every upload has a source. Keys do not count, since it takes one to restore over HTTP. */
async function refuseIfUsed(tx: Transaction): Promise<void> {
  const rows = await tx.query(sql`
    SELECT FROM source WHERE active UNION ALL SELECT FROM resource
    UNION ALL SELECT FROM alias UNION ALL SELECT FROM resource_type LIMIT 1`);
  if (rows.length === 0) return;
  throw new UserError(
    'The database already holds data. Nothing was changed. To replace it all, use force (--force).',
    'CONFLICT',
  );
}

/** Makes the draft the current schema, and returns the one that was. */
async function enterDraft(tx: Transaction): Promise<string> {
  const [{ home }] = await tx.query<{ home: string }>(sql`SELECT current_schema() AS home`);
  await tx.execute(sql`
    CREATE SCHEMA ${raw(DRAFT)}; ${PORTABLE_TEXT};
    SELECT set_config('search_path', '${raw(DRAFT)}, ' || current_setting('search_path'), true)`);
  return home;
}

async function applyMigrations(tx: Transaction, chosen: (name: string) => boolean): Promise<void> {
  for (const [name, script] of readMigrations()) if (chosen(name)) await tx.execute(raw(script));
}

async function advanceSequences(tx: Transaction, sequences: Header['sequences']): Promise<void> {
  await tx.execute(sql`
    SELECT setval(format('%I.%I', schemaname, sequencename), greatest(last, last_value))
    FROM json_to_recordset(${JSON.stringify(sequences)}) AS it (name text, last bigint)
    JOIN pg_sequences ON sequencename = name AND schemaname = current_schema()`);
}

/** Servers catch up by revision, so the restored one must be new, and beyond catching up with. */
async function settle(tx: Transaction, home: Sql): Promise<void> {
  await tx.execute(sql`
    UPDATE run SET status = 'FAILED', finished_at = now(),
      error = 'The run had not finished when the backup was made. Send it again.'
    WHERE status = 'RUNNING';
    UPDATE revision SET number = greatest(number, (SELECT number FROM ${home}.revision)) + 1;
    UPDATE revision SET catch_up_from = number`);
}

/** A restore must not lock out the one who makes it, revive a revoked key or reopen a server. */
async function keepKeys(tx: Transaction, home: Sql): Promise<void> {
  await tx.execute(sql`
    LOCK ${home}.api_key IN SHARE MODE;
    DELETE FROM api_key WHERE id IN (SELECT id FROM ${home}.api_key);
    INSERT INTO api_key
    SELECT copy.* FROM ${home}.api_key own, json_populate_record(NULL::api_key, to_json(own)) copy`);
}
