import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import type { Revision } from './nextRevision';
import type { Plan } from './planChanges';

/** Below this, updating the rows is quicker than finding out whether that can be spared. */
const MANY_CLAIMS = 1_000;

/**
 * Records that the unchanged claims of a plan were seen again. For a scope that was sent whole,
 * as a snapshot or in effect, one row says so for all of them.
 */
export async function markSeen(
  tx: Transaction,
  { sent, coverage }: Plan,
  { at }: Revision,
): Promise<void> {
  const snapshotted = coverage.unseenSince ? [] : coverage.scopeIds;
  const whole = await tx.query<{ id: number }>(sql`
    UPDATE scope SET snapshot_at = ${at}
    WHERE id = ANY(${snapshotted}::int[] || ARRAY(
      SELECT scope_id FROM (
        SELECT scope_id, count(*) AS resent FROM ${sent} AS sent
        WHERE hash IS NOT NULL AND stored_hash IS NOT NULL AND scope_id <> ALL(${snapshotted})
        GROUP BY scope_id HAVING count(*) >= ${MANY_CLAIMS}
      ) AS it
      WHERE NOT EXISTS (SELECT FROM observation WHERE scope_id = it.scope_id OFFSET resent)))
    RETURNING id`);
  await tx.execute(sql`
    UPDATE observation SET seen_at = ${at} FROM ${sent} AS sent
    WHERE (observation.resource_id, observation.scope_id) = (sent.resource_id, sent.scope_id)
      AND sent.properties IS NULL AND sent.scope_id <> ALL(${whole.map(({ id }) => id)})`);
}
