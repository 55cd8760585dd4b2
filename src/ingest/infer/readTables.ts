import type { Queryable } from '../../db/Database';
import { FIELD_TYPES } from '../../db/fragments';
import { sql } from '../../db/sql';

/** What is known of a table's columns. */
export interface KnownTable {
  columns: KnownColumn[];
  /** Its SQL selects columns that have no known names. */
  incomplete: boolean;
}

export interface KnownColumn {
  uri: string;
  name: string;
  ordinal: number | null;
  inferred: boolean;
}

export async function countColumns(db: Queryable, uris: string[]): Promise<number> {
  const [{ count }] = await db.query<{ count: number }>(sql`
    SELECT count(*)::int FROM resource
    WHERE parent_id IN (SELECT id FROM resource WHERE uri = ANY(${uris}))
      AND observed AND type = ANY(${FIELD_TYPES})`);
  return count;
}

export async function readTables(db: Queryable, uris: string[]): Promise<Map<string, KnownTable>> {
  const rows = await db.query<KnownTable & { uri: string }>(sql`
    SELECT uri, observed AND properties @> '{"incomplete_columns": true}' AS incomplete, (
      SELECT coalesce(json_agg(json_build_object(
        'uri', uri, 'name', name, 'ordinal', properties -> 'ordinal_position',
        'inferred', properties @> '{"inferred": true}') ORDER BY uri), '[]')
      FROM resource child
      WHERE parent_id = resource.id AND observed AND type = ANY(${FIELD_TYPES})) AS columns
    FROM resource WHERE uri = ANY(${uris}) ORDER BY uri`);
  return new Map(rows.map(({ uri, ...table }) => [uri, table]));
}
