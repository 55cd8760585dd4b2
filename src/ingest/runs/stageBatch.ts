import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { limits } from '../../model/limits';
import { insertBatch, insertPlaces, insertProblems, type StagedCheck } from './batchStatements';
import type { PackedBatch } from './packBatch';
import { type OpenRun, runHasEnded } from './runState';
import { ensureScopes } from './scopes';

/**
 * Stores checked records, their problems and their places, in one statement that also numbers them.
 * Lines that were staged unread have been counted, and their positions are those in the run.
 */
export async function stageBatch(
  db: Transaction,
  run: OpenRun,
  batch: PackedBatch,
  { wasUnread = false } = {},
): Promise<void> {
  const { sourceId } = run;
  const ids = await ensureScopes(
    db,
    batch.scopes.map(({ origin, name }) => ({ sourceId, origin, name })),
  );
  const scopeIds = batch.scopeIndexes.map((index) => ids[index]);
  const checks = await placeChecks(db, sourceId, batch);
  const validChecks = checks.filter((it) => it.valid).length;

  const added = wasUnread ? 0 : batch.records;
  const place = sql`SELECT * FROM counted`;
  const staged = await db.execute(sql`
    WITH counted AS (
      UPDATE run SET
        batches = batches + 1,
        received = received + ${added - validChecks},
        checks = checks + ${validChecks},
        invalid = invalid + ${batch.invalid},
        unknown_types = ARRAY(
          SELECT DISTINCT unnest(unknown_types || ${batch.unknownTypes}::text[])
          ORDER BY 1 LIMIT ${limits.unknownTypes})
      WHERE id = ${run.id} AND status = 'RUNNING'
      RETURNING id, ${wasUnread ? sql`0` : sql`received + checks - ${added}`}
    ), reported AS (${insertProblems(place, batch.problems)}),
    placed AS (${insertPlaces(place, batch.stretches)})
    ${insertBatch(place, batch.claims, scopeIds, batch.usage, checks)}`);
  if (staged === 0) throw runHasEnded(run.id);
}

async function placeChecks(
  db: Transaction,
  sourceId: number,
  { checks }: PackedBatch,
): Promise<StagedCheck[]> {
  const names = [...new Set(checks.map((it) => it.scope))];
  const ids = await ensureScopes(
    db,
    names.map((name) => ({ sourceId, origin: 'declared', name })),
  );
  const idsByName = new Map(names.map((name, index) => [name, ids[index]]));
  return checks.map((check) => ({ ...check, scopeId: idsByName.get(check.scope)! }));
}
