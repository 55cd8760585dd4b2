import type { Database } from '../../db/Database';
import { sql } from '../../db/sql';
import { parseSourceName } from '../../model/parseSourceName';
import { ensureSource } from '../admin/ensureSource';
import type { JobEvent } from './Fold';

/** Commits events for a drain to apply. It only appends, and so waits for no lock. */
export async function storeEvents(db: Database, source: string, events: JobEvent[]): Promise<void> {
  const sourceId = await ensureSource(db, parseSourceName(source));
  await db.execute(sql`
    INSERT INTO pending_event (source_id, scope, history, warnings)
    SELECT ${sourceId}, scope, history, warnings
    FROM jsonb_to_recordset(${JSON.stringify(events)}::jsonb)
      AS event (scope text, history jsonb, warnings jsonb)`);
}
