import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { createTemp } from './createTemp';
import { mergeResources } from './mergeResources';
import { nextRevision } from './nextRevision';

/** After a change of priority: merges again whatever the source's claims compete for. */
export async function remergeSource(tx: Transaction, sourceId: number): Promise<void> {
  const scopes = sql`SELECT id FROM scope WHERE source_id = ${sourceId}`;
  await createTemp(
    tx,
    'touched',
    sql`
      SELECT id, uri, false AS is_new FROM resource WHERE id IN (
        SELECT resource_id FROM observation own JOIN observation rival USING (resource_id)
        WHERE own.scope_id IN (${scopes}) AND rival.scope_id <> own.scope_id
        UNION SELECT resource_id FROM container_hint WHERE scope_id IN (${scopes}))`,
  );
  await mergeResources(tx, await nextRevision(tx));
}
