import { sql } from '../../db/sql';
import type { Problem } from '../../model/records';
import type { Ingest } from '../Ingest';
import { NO_INFERENCE } from './inferClaims';
import { findViews, readViews, selectKeys, type ViewKey } from './View';
import { readQueueEntries, reportProblems, waitersOf, writeInferences } from './writeInferences';

const SET_ASIDE: Problem = {
  severity: 'WARNING',
  code: 'SQL_SET_ASIDE',
  message:
    'The analysis kept failing, so the lineage and columns of this SQL are missing or out of ' +
    'date. To have it tried again, upload it again.',
};

/**
 * Stops trying the views that have had `mostAttempts`, and warns each run that waits for them. A view
 * loses what was inferred from other SQL than it has now, and keeps the rest. Its row stays in the
 * queue with one attempt left, for when it is sent again or its tables change.
 */
export async function setAside(
  { db, log }: Ingest,
  keys: ViewKey[],
  mostAttempts: number,
): Promise<void> {
  const uris = await db.write(async (tx) => {
    const failed = await findViews(
      tx,
      sql`
        SELECT * FROM pending_analysis
        WHERE (resource_id, scope_id) IN (${selectKeys(keys)}) AND attempts >= ${mostAttempts}`,
    );
    const inference = { ...NO_INFERENCE, problems: [SET_ASIDE] };
    for (const [view, entry] of await readQueueEntries(tx, await readViews(tx, failed))) {
      if (entry.hasNewSql) await writeInferences(tx, [{ view, inference, entry }], []);
      for (const runId of waitersOf([entry])) {
        const position = runId === entry.runId ? entry.position : null;
        await reportProblems(tx, runId, [{ view, inference, entry: { ...entry, position } }]);
      }
    }
    await tx.execute(sql`
      UPDATE pending_analysis SET set_aside_at = now(), attempts = ${mostAttempts - 1},
        run_id = NULL, sql_run_id = NULL, other_run_ids = '{}', position = NULL, leased_until = NULL
      WHERE (resource_id, scope_id) IN (${selectKeys(failed)})`);
    return failed.map(({ uri }) => uri);
  });
  for (const uri of uris) log?.warn({ uri, code: SET_ASIDE.code }, SET_ASIDE.message);
}
