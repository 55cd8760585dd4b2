import type { Queryable } from '../../db/Database';
import { sql } from '../../db/sql';

/** The id of a source's row. A new one is inactive, so that it shows only once something lands. */
export async function ensureSource(db: Queryable, name: string): Promise<number> {
  const [source] = await db.query<{ id: number }>(sql`SELECT id FROM source WHERE name = ${name}`);
  if (source) return source.id;
  await db.query(
    sql`INSERT INTO source (name, active) VALUES (${name}, false) ON CONFLICT DO NOTHING`,
  );
  return ensureSource(db, name);
}
