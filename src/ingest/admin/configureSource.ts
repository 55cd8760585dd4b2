import { sql } from '../../db/sql';
import { parseSourceName } from '../../model/parseSourceName';
import { checkSourceSettings, type SourceSettings } from '../../model/sourceSettings';
import { nextRevision } from '../apply/nextRevision';
import { remergeSource } from '../apply/remergeSource';
import { settleWithoutRun } from '../infer/settleInference';
import type { Ingest } from '../Ingest';
import { activateSource } from './activateSource';
import { ensureSource } from './ensureSource';

/** Changes the settings given, creating the source if need be. Returns its id. */
export async function configureSource(
  ingest: Ingest,
  name: string,
  settings: SourceSettings,
): Promise<number> {
  const { db } = ingest;
  const { priority, openProperties, snapshots, retireAfterDays } = checkSourceSettings(settings);
  const id = await ensureSource(db, parseSourceName(name));
  const reranked = await db.write(async (tx) => {
    const revision = await nextRevision(tx);
    await activateSource(tx, id, settings);
    await tx.execute(sql`
      UPDATE source SET
        open_properties = coalesce(${openProperties}, open_properties),
        snapshots = coalesce(${snapshots}, snapshots),
        retire_after_days =
          CASE WHEN ${retireAfterDays === undefined} THEN retire_after_days ELSE ${retireAfterDays} END
      WHERE id = ${id}`);
    const changed = await tx.execute(
      sql`UPDATE source SET priority = ${priority} WHERE id = ${id} AND priority <> ${priority}`,
    );
    if (changed) await remergeSource(tx, id, revision);
    return changed > 0;
  });
  if (reranked) await settleWithoutRun(ingest);
  return id;
}
