import { sql } from '../../db/sql';
import { batched, rowsByKey } from '../batched';

export interface Observers {
  sourceIds: number[];
  lastObserved: Date | null;
}

interface Row {
  key: number;
  sourceId: number;
  declared: boolean;
  seenAt: Date;
}

/** Who observes a resource. A source that only implies it, by SQL or usage, counts if none does. */
export const loadObservers = batched(async (graph, ids: number[]): Promise<Observers[]> => {
  const rows = await graph.query<Row>(sql`
    SELECT resource_id AS key, source_id AS "sourceId", origin = 'declared' AS declared,
           max(greatest(seen_at, snapshot_at)) AS "seenAt"
    FROM observation JOIN scope ON scope.id = scope_id WHERE resource_id = ANY(${ids})
    GROUP BY 1, 2, 3
    UNION ALL
    SELECT resource_id, NULL, false, max(observed_until) FROM tombstone
    WHERE resource_id = ANY(${ids}) GROUP BY 1
    ORDER BY "seenAt" DESC`);
  return rowsByKey(ids, rows).map((all) => {
    const claims = all.some((it) => it.declared) ? all.filter((it) => it.declared) : all;
    return {
      sourceIds: claims.flatMap((it) => it.sourceId ?? []),
      lastObserved: claims[0]?.seenAt ?? null,
    };
  });
});
