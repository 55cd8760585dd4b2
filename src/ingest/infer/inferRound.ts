import { isDeepStrictEqual } from 'node:util';
import type { Database, Queryable, Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import type { Analyze } from '../../sql/SqlAnalyzer';
import { groupBy } from '../../util/lists';
import { readUploadRules } from '../records/UploadRules';
import { countColumns, readTables } from './readTables';
import { type Catalog, type Round, solveRound, tablesOf } from './solveRound';
import { combine } from './solveViews';
import { findViewsBetween, keyOf, readViews, selectKeys, type View, type ViewKey } from './View';
import { readQueueEntries, writeInferences } from './writeInferences';

/**
 * Analyses queued views outside the write lock, for the run that waits for them, and stores the
 * results. The graph may have changed meanwhile. A result is dropped only if the view's own SQL
 * changed or another round was first. One whose tables changed is stored all the same, and the view
 * stays queued: so every round makes progress, however busy the tables are.
 */
export async function inferRound(
  db: Database,
  analyze: Analyze,
  keys: ViewKey[],
  runId: number | null,
): Promise<void> {
  const outside: Queryable = { query: (statement) => db.heavyQuery(statement) };
  const round = await solveRound(await storedCatalog(outside), analyze, keys);

  await db.write(async (tx) => {
    const views = [...round.inferences.keys()];
    const current = new Map((await readViews(tx, views)).map((it) => [keyOf(it), it]));
    const entries = await readQueueEntries(tx, views);
    const asked = new Set(keys.map(keyOf));
    const isSuperseded = (view: View): boolean =>
      !isDeepStrictEqual(current.get(keyOf(view))?.sql, view.sql) ||
      (asked.has(keyOf(view)) && !entries.has(view));
    const stale = await findStale(tx, round, keys, views.filter(isSuperseded));
    const kept = views.filter((it) => !isSuperseded(it) && (entries.has(it) || !stale.has(it)));

    const results = kept
      .filter((view) => entries.has(view) || !round.bystanders.has(view))
      .map((view) => ({
        view,
        inference: round.inferences.get(view)!,
        entry: entries.get(view) ?? { runId, position: null },
      }));
    await writeInferences(
      tx,
      results,
      kept.filter((it) => !stale.has(it)),
    );
    if (stale.size > 0) {
      await tx.execute(sql`
        UPDATE pending_analysis SET attempts = 0, failures = 0, leased_until = NULL
        WHERE (resource_id, scope_id) IN (${selectKeys(keys)})`);
      // This run has its result. What is left belongs to a later run that changed the tables.
      await tx.execute(sql`
        UPDATE pending_analysis SET
          other_run_ids = CASE WHEN ${runId}::int < run_id
                               THEN array_remove(other_run_ids, ${runId}::int) ELSE other_run_ids END,
          position = CASE WHEN coalesce(sql_run_id, run_id) = run_id THEN position END,
          sql_run_id = NULL
        WHERE (resource_id, scope_id) IN (${selectKeys(kept)})`);
    }
  });
}

export async function storedCatalog(db: Queryable): Promise<Catalog> {
  const { rewriteUri } = await readUploadRules(db, true);
  return {
    rewriteUri,
    views: (keys) => readViews(db, keys),
    viewsBetween: (uris, reads) => findViewsBetween(db, uris, reads),
    countColumns: (uris) => countColumns(db, uris),
    tables: (uris) => readTables(db, uris),
  };
}

/**
 * The views whose results rest on something that has changed since it was read: a table's columns,
 * a view that has come to lie on a cycle with them, or the result for another such view.
 */
async function findStale(
  tx: Transaction,
  { scanned, reads, tables }: Round,
  keys: ViewKey[],
  superseded: View[],
): Promise<Set<View>> {
  const readings = scanned.flatMap((it) => tablesOf(it).map((uri) => ({ uri, view: it.view })));
  const readingsOf = groupBy(readings, ({ uri }) => uri);
  const uris = [...readingsOf.keys()];
  const now = await readTables(tx, uris);
  const solved = new Set(scanned.map(({ view }) => keyOf(view)));
  const between = await findViewsBetween(
    tx,
    keys.map(({ uri }) => uri),
    reads,
  );
  const changed = new Set([
    ...uris.filter((uri) => !isDeepStrictEqual(combine(now.get(uri)), combine(tables.get(uri)))),
    ...[...between.filter((it) => !solved.has(keyOf(it))), ...superseded].map(({ uri }) => uri),
  ]);
  const stale = new Set<View>();
  for (const uri of changed) {
    for (const { view } of readingsOf.get(uri) ?? []) {
      stale.add(view);
      changed.add(view.uri);
    }
  }
  return stale;
}
