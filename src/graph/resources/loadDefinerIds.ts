import { sql } from '../../db/sql';
import { batched, rowsByKey } from '../batched';
import { edgeHolds } from '../timeframe';

/** The ids of what defines a resource: by the priority of the source that says so, then by URI. */
export const loadDefinerIds = batched(async (graph, ids: number[]): Promise<number[][]> => {
  const rows = await graph.list<{ key: number; id: number }>(sql`
    SELECT to_id AS key, definer.id
    FROM edge
    JOIN resource definer ON definer.id = from_id
    JOIN scope ON scope.id = scope_id
    JOIN source ON source.id = source_id
    WHERE to_id = ANY(${ids}) AND kind = 'definition' AND ${edgeHolds(graph)}
    GROUP BY to_id, definer.id
    ORDER BY max(priority) DESC, definer.uri`);
  return rowsByKey(ids, rows).map((definers) => definers.map(({ id }) => id));
});
