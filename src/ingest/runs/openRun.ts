import { sql } from '../../db/sql';
import { parseSourceName } from '../../model/parseSourceName';
import { checkSourceSettings, type SourceSettings } from '../../model/sourceSettings';
import { ensureSource } from '../admin/ensureSource';
import type { Ingest } from '../Ingest';
import { firstLease } from './lease';

export interface RunOpening {
  source: string;
  /** To create the source with. They never override an existing source's. */
  settings?: SourceSettings | null;
  dryRun?: boolean;
  /** Its batches come in later requests, which may be a while. */
  fedByClient?: boolean;
}

/** Starts a run and answers its id. Nothing else shows until it is finished. */
export async function openRun({ db, actor }: Ingest, opening: RunOpening): Promise<number> {
  const settings = checkSourceSettings(opening.settings ?? {});
  const sourceId = await ensureSource(db, parseSourceName(opening.source));
  const [{ id }] = await db.query<{ id: number }>(sql`
    INSERT INTO run (source_id, actor, dry_run, source_settings, leased_until)
    VALUES (${sourceId}, ${actor ?? null}, ${opening.dryRun ?? false}, ${settings},
            now() + ${firstLease(db, opening.fedByClient)}::interval)
    RETURNING id`);
  return id;
}
