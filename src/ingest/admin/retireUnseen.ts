import { sql } from '../../db/sql';
import type { Ingest } from '../Ingest';
import { landRun } from '../runs/landRun';
import { openRun } from '../runs/openRun';

interface Overdue {
  source: string;
  scopeIds: number[];
  unseenSince: Date;
}

/** For each source with `retireAfterDays`, retires what it has not sent for that long, as a run. */
export async function retireUnseen(ingest: Ingest): Promise<void> {
  const overdue = await ingest.db.query<Overdue>(sql`
    SELECT source.name AS source, array_agg(scope.id) AS "scopeIds", since AS "unseenSince"
    FROM source
    CROSS JOIN LATERAL (SELECT now() - retire_after_days * interval '1 day' AS since) AS cutoff
    JOIN scope ON source_id = source.id AND origin = 'declared'
    WHERE retire_after_days IS NOT NULL AND EXISTS (
      SELECT FROM observation WHERE scope_id = scope.id AND greatest(seen_at, snapshot_at) < since)
    GROUP BY source.name, since`);
  for (const { source, ...coverage } of overdue) {
    await landRun(ingest, await openRun(ingest, { source }), { prepare: async () => coverage });
  }
}
