import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import type { SourceSettings } from '../../model/sourceSettings';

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
