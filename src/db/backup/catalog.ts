import type { Queryable } from '../Database';
import { raw, sql, type Sql } from '../sql';
import type { Header } from './format';

export interface StoredTable {
  name: string;
  /** Quoted, and with its schema. */
  id: Sql;
  /** Those that are stored and not computed. */
  columns: { name: string; type: string }[];
  /** An unlogged table holds only work in progress, which a crash may lose too. */
  durable: boolean;
}

/** The tables of the current schema, from the catalog, so that no new one can be forgotten. */
export async function listTables(db: Queryable): Promise<StoredTable[]> {
  const tables = await db.query<Omit<StoredTable, 'id'> & { id: string }>(sql`
    SELECT relname AS name, format('%I.%I', current_schema(), relname) AS id,
           relpersistence = 'p' AS durable,
           json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod))
                    ORDER BY attnum) AS columns
    FROM pg_class
    JOIN pg_namespace ON pg_namespace.oid = relnamespace AND nspname = current_schema()
    JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relkind = 'r' AND relname <> '_prisma_migrations' AND pg_has_role(relowner, 'USAGE')
      AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY relname, relpersistence
    ORDER BY relname`);
  return tables.map((table) => ({ ...table, id: raw(table.id) }));
}

/** The sequences of the current schema that have been used. */
export function listSequences(db: Queryable): Promise<Header['sequences']> {
  return db.query(sql`
    SELECT sequencename AS name, last_value::text AS last FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL ORDER BY 1`);
}
