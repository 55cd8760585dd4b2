import { createHash } from 'node:crypto';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { UserError } from '../../model/errors';
import type { Database, Transaction } from '../Database';
import { appliedMigrations } from '../migrate';
import { identifier, join, NO_TIME_LIMITS, raw, sql } from '../sql';
import { listSequences, listTables, type StoredTable } from './catalog';
import { FORMAT, type Header, PORTABLE_TEXT, VERSION } from './format';

/** Longer rows are fetched singly, so these two bound the memory that a backup takes. */
const ROWS_PER_FETCH = 2_000;
const SHORT_ROW_BYTES = 16_384;

/** Streams one snapshot of everything stored. `open` is called once there is something to write. */
export async function writeBackup(db: Database, open: () => Writable): Promise<void> {
  const tables = await listTables(db);
  if (!tables.some(({ name }) => name === 'revision')) {
    throw new UserError('Headwater has never used this database, so there is nothing to back up.');
  }
  // Locked before the snapshot is taken, which would see a table replaced meanwhile as empty.
  const begin = sql`
    BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${NO_TIME_LIMITS} ${PORTABLE_TEXT};
    SET LOCAL idle_in_transaction_session_timeout = '5min';
    LOCK ${join(tables.map(({ id }) => id))} IN ACCESS SHARE MODE`;
  await db.transaction(
    (tx) => pipeline(withChecksum(contents(tx)), createGzip({ level: 3 }), open()),
    begin,
  );
}

async function* withChecksum(text: AsyncIterable<string>): AsyncGenerator<string> {
  const hash = createHash('sha256');
  for await (const lines of text) {
    hash.update(lines);
    yield lines;
  }
  yield line({ sha256: hash.digest('hex') });
}

async function* contents(tx: Transaction): AsyncGenerator<string> {
  yield line({
    format: FORMAT,
    version: VERSION,
    createdAt: new Date().toISOString(),
    migrations: await appliedMigrations(tx),
    sequences: await listSequences(tx),
  } satisfies Header);
  for (const table of await listTables(tx)) {
    if (!table.durable) continue;
    yield line({ table: table.name, columns: table.columns.map(({ name }) => name) });
    yield* rowsOf(tx, table);
  }
}

async function* rowsOf(tx: Transaction, { id, columns }: StoredTable): AsyncGenerator<string> {
  const values = join(columns.map(({ name }) => sql`${identifier(name)}::text`));
  const json = sql`to_json(ARRAY[${values}])::text || E'\\n'`;
  await tx.execute(sql`
    DECLARE backup NO SCROLL CURSOR FOR
    SELECT ctid, CASE WHEN octet_length(json) <= ${raw(`${SHORT_ROW_BYTES}`)} THEN json END AS json
    FROM (SELECT ctid, ${json} AS json FROM ${id} OFFSET 0) AS it`);
  for (;;) {
    const rows = await tx.query<{ ctid: string; json: string | null }>(
      raw(`FETCH ${ROWS_PER_FETCH} FROM backup`),
    );
    if (rows.length === 0) break;
    yield rows.map((row) => row.json ?? '').join('');
    for (const { ctid } of rows.filter((row) => row.json === null)) {
      const [long] = await tx.query<{ json: string }>(
        sql`SELECT ${json} AS json FROM ${id} WHERE ctid = ${ctid}`,
      );
      yield long.json;
    }
  }
  await tx.execute(sql`CLOSE backup`);
}

function line(value: object): string {
  return `${JSON.stringify(value)}\n`;
}
