import { CLAIM_ORDER } from '../../db/claimOrder';
import { empty, sql } from '../../db/sql';
import { linksAlong } from '../../eql/linksAlong';
import type { Relationship } from '../../eql/relationships';
import { batched, rowsByKey } from '../batched';
import { edgeHolds } from '../timeframe';
import { viewOf } from './viewOf';

export interface Neighbour {
  uri: string;
  /** Only in a membership. */
  role?: string | null;
}

/** A resource's direct R's, by URI: those that `has R(…, 1)` would test. */
export const loadNeighbours = batched(
  async (graph, ids: number[], relationship: Relationship): Promise<Neighbour[][]> => {
    const ends = relationship.forward ? sql`near, far` : sql`far, near`;
    const role = sql`, (
      SELECT role FROM edge JOIN scope ON scope.id = scope_id JOIN source ON source.id = source_id
      WHERE (from_id, to_id) = (${ends}) AND kind = 'membership' AND ${edgeHolds(graph)}
      ORDER BY role IS NULL, ${CLAIM_ORDER}, role LIMIT 1)`;
    const rows = await graph.list<Neighbour & { key: number }>(sql`
      SELECT far AS key, uri ${relationship.link === 'membership' ? role : empty}
      FROM (SELECT DISTINCT * FROM ${linksAlong(relationship, viewOf(graph))} WHERE far = ANY(${ids})) AS link
      JOIN resource ON id = near
      ORDER BY uri`);
    return rowsByKey(ids, rows).map((found) => found.map(({ uri, role }) => ({ uri, role })));
  },
);
