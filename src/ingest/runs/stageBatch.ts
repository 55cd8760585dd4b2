import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { limits } from '../../model/limits';
import { insertBatch, insertPlaces, insertProblems, type StagedCheck } from './batchStatements';
import type { PackedBatch } from './packBatch';
import { type OpenRun, runHasEnded } from './runState';
import { ensureScopes } from './scopes';

/**
 * Stores checked records, their problems and their places, in one statement that also numbers them.
 * Lines that were numbered while they were unread have their `firstPosition`. Returns the batch's id.
 */
export async function stageBatch(
  db: Transaction,
  run: OpenRun,
  batch: PackedBatch,
  firstPosition?: number,
): Promise<string> {
  const { sourceId } = run;
  const ids = await ensureScopes(
    db,
    batch.scopes.map(({ origin, name }) => ({ sourceId, origin, name })),
  );
  const scopeIds = batch.scopeIndexes.map((index) => ids[index]);
  const checks = await placeChecks(db, sourceId, batch);
  const validChecks = checks.filter((it) => it.valid).length;

  const added = firstPosition === undefined ? batch.records : 0;
  const place = sql`SELECT * FROM counted`;
  const [staged] = await db.query<{ id: string }>(sql`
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
      RETURNING id, coalesce(${firstPosition ?? null}, received + checks - ${added})
    ), reported AS (${insertProblems(place, batch.problems)}),
    placed AS (${insertPlaces(place, batch.stretches)})
    ${insertBatch(place, batch.claims, scopeIds, batch.usage, checks)} RETURNING id`);
  if (!staged) throw runHasEnded(run.id);
  return staged.id;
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
