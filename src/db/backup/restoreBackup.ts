import { setTimeout } from 'node:timers/promises';
import type { Restored } from '../../model/backups';
import { messageOf, quote, UserError } from '../../model/errors';
import { checkMayCreateSchema } from '../checkRights';
import type { Database, Transaction } from '../Database';
import { readMigrations } from '../migrate';
import { identifier, join, NO_TIME_LIMITS, raw, sql, type Sql } from '../sql';
import { listSequences, listTables, type StoredTable } from './catalog';
import { type Header, PORTABLE_TEXT, type TableHeading } from './format';
import { type CheckedBackup, damaged, readBackup } from './readBackup';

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

type Loaded = Pick<Restored, 'rows' | 'skippedTables'>;

/** Data that a column's type or a constraint refuses. */
const BAD_DATA_SQLSTATES = /^2[23]/;

/** Fills the tables of the current schema, which have the shape that they had in the backup. */
async function loadRows(tx: Transaction, path: string): Promise<Loaded> {
  const tables = new Map((await listTables(tx)).map((table) => [table.name, table]));
  await tx.execute(sql`TRUNCATE ${join([...tables.values()].map(({ id }) => id))}`);
  const loaded: Loaded = { rows: 0, skippedTables: [] };
  await withoutIndexes(tx, async () => {
    let insert: ((rows: string) => Sql) | undefined;
    for await (const part of readBackup(path)) {
      if ('heading' in part) {
        const table = tables.get(part.heading.table);
        if (!table) loaded.skippedTables.push(part.heading.table);
        insert = table && inserter(table, part.heading);
      } else if ('rows' in part && insert) {
        loaded.rows += await tx.execute(insert(part.rows));
      }
    }
  }).catch((error) => {
    throw BAD_DATA_SQLSTATES.test(error.code) ? damaged(messageOf(error)) : error;
  });
  return loaded;
}

/** Names and types come from the catalog. The file only says in which order. */
function inserter(table: StoredTable, heading: TableHeading): (rows: string) => Sql {
  const columns = heading.columns.map((name) => {
    const column = table.columns.find((it) => it.name === name);
    if (!column) throw damaged(`the table ${quote(table.name)} has no column ${quote(name)}`);
    return column;
  });
  const names = join(columns.map(({ name }) => identifier(name)));
  const values = join(columns.map(({ type }, index) => raw(`(it ->> ${index})::${type}`)));
  return (rows) => sql`
    INSERT INTO ${table.id} (${names}) OVERRIDING SYSTEM VALUE
    SELECT ${values} FROM jsonb_array_elements(${rows}::jsonb) AS it`;
}

/** Without foreign keys, tables load in any order. Indexes are quicker built than kept up. */
async function withoutIndexes(tx: Transaction, work: () => Promise<void>): Promise<void> {
  const parts = await tx.query<{ remove: string; add: string }>(sql`
    SELECT format('DROP INDEX %s', indexrelid::regclass) AS remove, pg_get_indexdef(indexrelid) AS add
    FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE relnamespace = quote_ident(current_schema())::regnamespace
      AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)
    UNION ALL
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
           format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
                  pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype = 'f' AND connamespace = quote_ident(current_schema())::regnamespace`);
  for (const { remove } of parts) await tx.execute(raw(remove));
  await work();
  for (const { add } of parts) await tx.execute(raw(add));
}

/** What a migration can create, each kind before those that it may depend on. */
const KINDS = ['view', 'table', 'aggregate', 'function', 'procedure', 'sequence', 'type'];
const LOCK_ATTEMPTS = 100;

/** Moves all that is in the schema `draft` to the schema `home`, in place of its namesakes there. */
async function replaceObjects(tx: Transaction, draft: string, home: string): Promise<void> {
  const objects = await tx.query<{ kind: string; id: string }>(sql`
    SELECT type AS kind, identity AS id
    FROM pg_depend member, pg_identify_object(classid, objid, 0)
    WHERE refclassid = 'pg_namespace'::regclass AND refobjid = ${draft}::regnamespace
      AND NOT (type = 'sequence' AND EXISTS (
        SELECT FROM pg_depend owner WHERE (owner.classid, owner.objid) = (member.classid, member.objid)
          AND owner.deptype IN ('a', 'i')))`);
  const idsOf = (kind: string): string[] =>
    objects.filter((it) => it.kind === kind).map(({ id }) => id);
  const namesake = (id: string): Sql =>
    raw(id.replaceAll(`${draft}.`, () => `${identifier(home).text}.`));

  // Every read locks this table first, so taking it first holds new reads back while the rest end.
  await lockTables(tx, [`${draft}.revision`, ...idsOf('table')].map(namesake));
  for (const kind of KINDS.filter((it) => idsOf(it).length > 0)) {
    await tx.execute(sql`DROP ${raw(kind)} ${join(idsOf(kind).map(namesake))}`).catch(explain);
  }
  for (const kind of KINDS) {
    for (const id of idsOf(kind)) {
      await tx.execute(sql`ALTER ${raw(kind)} ${raw(id)} SET SCHEMA ${identifier(home)}`);
    }
  }
  await tx.execute(sql`DROP SCHEMA ${identifier(draft)}`);
}

/** Lets go and tries again rather than wait, which would stall readers or deadlock with one. */
async function lockTables(tx: Transaction, tables: Sql[]): Promise<void> {
  await tx.execute(sql`SAVEPOINT unlocked`);
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    try {
      await tx.execute(sql`SET LOCAL lock_timeout = '300ms'; LOCK ${join(tables)}`);
      await tx.execute(sql`SET LOCAL lock_timeout = 0`);
      return;
    } catch (error) {
      if (!['55P03', '40P01'].includes((error as { code: string }).code)) throw error;
      await tx.execute(sql`ROLLBACK TO unlocked`);
      await setTimeout(300);
    }
  }
  throw new UserError(
    'A backup or a long query kept the tables in use. Nothing was changed. Restore when it ends.',
    'CONFLICT',
  );
}

function explain(error: { code?: string; detail?: string }): never {
  if (error.code !== '2BP01') throw error;
  throw new UserError(
    `A restore replaces Headwater's tables, but ${error.detail ?? messageOf(error)}. ` +
      'Nothing was changed. Drop that first.',
    'CONFLICT',
  );
}
