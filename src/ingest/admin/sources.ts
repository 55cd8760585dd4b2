import type { Queryable, Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import type { SourceSettings } from '../../model/sources';

/** The id of a source's row. A new one is inactive, so that it shows only once something lands. */
export async function ensureSource(db: Queryable, name: string): Promise<number> {
  const [source] = await db.query<{ id: number }>(sql`SELECT id FROM source WHERE name = ${name}`);
  if (source) return source.id;
  await db.query(
    sql`INSERT INTO source (name, active) VALUES (${name}, false) ON CONFLICT DO NOTHING`,
  );
  return ensureSource(db, name);
}

/** Brings a new or deleted source into being with these settings. An existing one keeps its own. */
export async function activateSource(
  tx: Transaction,
  sourceId: number,
  settings: SourceSettings,
): Promise<void> {
  await tx.execute(sql`
    UPDATE source SET
      active = true,
      priority = ${settings.priority ?? 0},
      open_properties = ${settings.openProperties ?? false},
      snapshots = ${settings.snapshots ?? false},
      retire_after_days = ${settings.retireAfterDays ?? null}
    WHERE id = ${sourceId} AND NOT active`);
}
