import type { Queryable } from '../../db/Database';
import type { Origin } from '../../db/generated/enums';
import { sql } from '../../db/sql';

export interface ScopeKey {
  sourceId: number;
  origin: Origin;
  name: string;
  ownerId?: number;
}

/** The ids of scopes, in the order asked. Those that do not exist are created. */
export async function ensureScopes(db: Queryable, keys: ScopeKey[]): Promise<number[]> {
  if (keys.length === 0) return [];
  const wanted = sql`
    unnest(${keys.map((it) => it.sourceId)}::int[], ${keys.map((it) => it.origin)}::origin[],
           ${keys.map((it) => it.ownerId ?? 0)}::int[], ${keys.map((it) => it.name)}::text[])
      WITH ORDINALITY AS wanted (source_id, origin, owner_id, name, position)
    LEFT JOIN scope USING (source_id, origin, owner_id, name)`;
  const rows = await db.query<{ id: number }>(sql`SELECT id FROM ${wanted} ORDER BY position`);
  if (rows.every(({ id }) => id !== null)) return rows.map(({ id }) => id);

  // In one order for every writer, so that two cannot deadlock.
  await db.query(sql`
    INSERT INTO scope (source_id, origin, owner_id, name)
    SELECT source_id, origin, owner_id, name FROM ${wanted} WHERE id IS NULL ORDER BY 1, 2, 3, 4
    ON CONFLICT DO NOTHING`);
  return ensureScopes(db, keys);
}
