import type { Restored } from '../../model/backups';
import { messageOf, quote } from '../../model/errors';
import type { Transaction } from '../Database';
import { identifier, join, raw, sql, type Sql } from '../sql';
import type { TableHeading } from './format';
import { listTables, type Table } from './listTables';
import { damaged, readBackup } from './readBackup';

type Loaded = Pick<Restored, 'rows' | 'skippedTables'>;

/** Data that a column's type or a constraint refuses. */
const BAD_DATA_SQLSTATES = /^2[23]/;

/** Fills the tables of the current schema, which have the shape that they had in the backup. */
export async function loadRows(tx: Transaction, path: string): Promise<Loaded> {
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
function inserter(table: Table, heading: TableHeading): (rows: string) => Sql {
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
