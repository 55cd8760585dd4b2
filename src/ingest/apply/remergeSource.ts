import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { keepRows } from './keepRows';
import { mergeResources, TOUCHED } from './mergeResources';
import type { Revision } from './nextRevision';

/** After a change of priority: merges again whatever the source's claims compete for. */
export async function remergeSource(
  tx: Transaction,
  sourceId: number,
  revision: Revision,
): Promise<void> {
  const scopes = sql`SELECT id FROM scope WHERE source_id = ${sourceId}`;
  const touched = await keepRows(
    tx,
    1,
    TOUCHED,
    sql`
      SELECT id, uri, false AS is_new FROM resource WHERE id IN (
        SELECT resource_id FROM observation own
        WHERE scope_id IN (${scopes}) AND EXISTS (
          SELECT FROM observation WHERE resource_id = own.resource_id AND scope_id <> own.scope_id)
        UNION SELECT resource_id FROM container_hint WHERE scope_id IN (${scopes}))`,
  );
  await mergeResources(tx, touched, revision);
}
