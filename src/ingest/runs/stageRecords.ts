import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { limits } from '../../model/limits';
import { readStoredRules } from '../records/UploadRules';
import { insertBatch, insertPlaces, insertProblems, type StagedCheck } from './batchStatements';
import { checkBatches, type IncomingRecords, THREADS } from './checkBatches';
import type { PackedBatch } from './packBatch';
import { type OpenRun, readOpenRun, runHasEnded } from './runState';
import { ensureScopes } from './scopes';

export type { IncomingRecords };

/** Enough to keep the threads and Postgres busy. */
const BATCHES_UNDER_WAY = 2 * THREADS + 2;

/** Checks records and stages them for an open run, outside any lock and in bounded memory. */
export async function stageRecords(
  db: Transaction,
  runId: number,
  records: IncomingRecords,
): Promise<void> {
  const run = await readOpenRun(db, runId);
  const rules = await readStoredRules(db, run.openProperties);
  // Batches are stored in order, while later ones are checked. One that fails takes those with it.
  const storing: Promise<void>[] = [];
  let failure: Promise<void> | undefined;
  try {
    for await (const { packed } of checkBatches(rules, records)) {
      const stored = Promise.all([packed, storing.at(-1)]).then(([it]) => stageBatch(db, run, it));
      stored.catch(() => (failure ??= stored));
      storing.push(stored);
      await (failure ?? (storing.length < BATCHES_UNDER_WAY || storing.shift()));
    }
    await storing.at(-1);
  } finally {
    // `db` may be a transaction, which nothing must use once it has ended.
    await Promise.allSettled(storing);
  }
}

/** Stores checked records, their problems and their places, in one statement that also numbers them. */
async function stageBatch(db: Transaction, run: OpenRun, batch: PackedBatch): Promise<void> {
  const { sourceId } = run;
  const ids = await ensureScopes(
    db,
    batch.scopes.map(({ origin, name }) => ({ sourceId, origin, name })),
  );
  const scopeIds = batch.scopeIndexes.map((index) => ids[index]);
  const checks = await placeChecks(db, sourceId, batch);
  const validChecks = checks.filter((it) => it.valid).length;

  const place = sql`SELECT * FROM counted`;
  const staged = await db.execute(sql`
    WITH counted AS (
      UPDATE run SET
        batches = batches + 1,
        received = received + ${batch.records - validChecks},
        checks = checks + ${validChecks},
        invalid = invalid + ${batch.invalid},
        unknown_types = ARRAY(
          SELECT DISTINCT unnest(unknown_types || ${batch.unknownTypes}::text[])
          ORDER BY 1 LIMIT ${limits.unknownTypes})
      WHERE id = ${run.id} AND status = 'RUNNING'
      RETURNING id, received + checks - ${batch.records}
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
