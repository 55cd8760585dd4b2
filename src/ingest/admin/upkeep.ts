import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { keepRows } from '../apply/keepRows';
import { mergeResources, TOUCHED } from '../apply/mergeResources';
import { nextRevision, type Revision } from '../apply/nextRevision';
import { followEdits } from '../edits/followEdits';
import type { Ingest } from '../Ingest';
import { landRun } from '../runs/landRun';
import { openRun } from '../runs/runState';

interface Overdue {
  source: string;
  scopeIds: number[];
  unseenSince: Date;
}

/** For each source with `retireAfterDays`, retires what it has not sent for that long, as a run. */
export async function retireUnseen(ingest: Ingest): Promise<void> {
  const overdue = await ingest.db.query<Overdue>(sql`
    SELECT source.name AS source, array_agg(scope.id) AS "scopeIds", since AS "unseenSince"
    FROM source
    CROSS JOIN LATERAL (SELECT now() - retire_after_days * interval '1 day' AS since) AS cutoff
    JOIN scope ON source_id = source.id AND origin = 'declared'
    WHERE retire_after_days IS NOT NULL AND EXISTS (
      SELECT FROM observation WHERE scope_id = scope.id AND greatest(seen_at, snapshot_at) < since
      UNION ALL SELECT FROM resource_check WHERE scope_id = scope.id AND seen_at < since)
    GROUP BY source.name, since`);
  for (const { source, ...retirement } of overdue) {
    await landRun(ingest, await openRun(ingest, { source }), { prepare: async () => retirement });
  }
}

/** Deletes the history, runs and usage from before the last so many days, if a limit is set. */
export async function pruneHistory({ db }: Ingest, days: number | undefined): Promise<void> {
  if (days === undefined) return;
  await db.write(async (tx) => {
    const [{ cutoff }] = await tx.query<{ cutoff: Date }>(sql`
      UPDATE revision SET history_since = greatest(history_since, now() - ${days} * interval '1 day')
      RETURNING history_since AS cutoff`);
    await pruneUsage(tx, cutoff, await nextRevision(tx));
    await pruneRuns(tx, cutoff);
    await tx.execute(sql`
      WITH pruned AS (
        DELETE FROM edge WHERE closed_revision IS NOT NULL AND valid_to < ${cutoff}
        RETURNING closed_revision)
      UPDATE revision
      SET catch_up_from = greatest(catch_up_from, (SELECT max(closed_revision) FROM pruned))`);
    await tx.execute(sql`DELETE FROM tombstone WHERE observed_until < ${cutoff}`);
    await pruneResources(tx, cutoff);
  });
}

/** A user or a placeholder that only this usage kept in the graph is retired with it. */
async function pruneUsage(tx: Transaction, cutoff: Date, revision: Revision): Promise<void> {
  const touched = await keepRows(
    tx,
    1,
    TOUCHED,
    sql`
      SELECT id, uri, false AS is_new FROM resource WHERE id IN (
        SELECT unnest(ARRAY[user_id, resource_id]) FROM usage WHERE at < ${cutoff})`,
  );
  if (touched.count === 0) return;
  await tx.execute(sql`DELETE FROM usage WHERE at < ${cutoff}`);
  await tx.execute(sql`
    DELETE FROM observation USING scope
    WHERE scope.id = scope_id AND origin = 'usage' AND NOT EXISTS (
      SELECT FROM usage WHERE user_id = observation.resource_id AND source_id = scope.source_id)`);
  await mergeResources(tx, touched, revision);
  await followEdits(tx, revision, touched);
}

/** Keeps each source's last run and last successful one, which tell how stale it is. */
async function pruneRuns(tx: Transaction, cutoff: Date): Promise<void> {
  await tx.execute(sql`
    WITH pruned AS (
      DELETE FROM run WHERE finished_at < ${cutoff} AND id NOT IN (
        SELECT max(run.id) FROM run JOIN source ON source.id = source_id
        WHERE active AND NOT dry_run GROUP BY source_id, status = 'SUCCEEDED')
      RETURNING id
    ), problems AS (DELETE FROM run_problem WHERE run_id IN (SELECT id FROM pruned)),
    added AS (DELETE FROM run_addition WHERE run_id IN (SELECT id FROM pruned))
    DELETE FROM run_change WHERE run_id IN (SELECT id FROM pruned)`);
}

/**
 * Keeps resources that a report, edit, tombstone or child refers to: no foreign key protects those ids.
 * A server cannot catch up with a retirement whose row has gone, nor with an id that is given out again.
 */
async function pruneResources(tx: Transaction, cutoff: Date): Promise<void> {
  await tx.execute(sql`
    WITH unneeded AS MATERIALIZED (
      SELECT id FROM resource
      WHERE retired_at < ${cutoff}
        AND NOT EXISTS (SELECT FROM run_change WHERE resource_id = resource.id)
        AND NOT EXISTS (SELECT FROM run_change WHERE to_id = resource.id)
        AND NOT EXISTS (SELECT FROM edit WHERE resource_id = resource.id)
        AND NOT EXISTS (SELECT FROM edit WHERE upstream_id = resource.id)
        AND NOT EXISTS (SELECT FROM tombstone WHERE parent_id = resource.id)
        AND NOT EXISTS (SELECT FROM resource child
                        WHERE child.parent_id = resource.id AND child.id <> resource.id)
    ), pruned AS (
      DELETE FROM resource WHERE id = ANY(ARRAY(
        SELECT id FROM unneeded
        EXCEPT SELECT unnest(resource_ids || to_ids) FROM run_addition WHERE EXISTS (SELECT FROM unneeded)))
      RETURNING id, changed_revision
    ), shared AS (DELETE FROM annotation WHERE resource_id IN (SELECT id FROM pruned)),
    columns AS (DELETE FROM resource_column WHERE resource_id IN (SELECT id FROM pruned))
    UPDATE revision SET catch_up_from = greatest(catch_up_from, (
      SELECT CASE WHEN max(id) = (SELECT max(id) FROM resource) THEN number ELSE max(changed_revision) END
      FROM pruned))`);
}

/** The embedded database has no autovacuum. This makes a chore that vacuums it if it was written. */
export function vacuumEmbedded({ db }: Ingest): () => Promise<void> {
  let vacuumedAt: number | undefined;
  return async () => {
    if (!db.embedded) return;
    const [{ number }] = await db.query<{ number: number }>(sql`SELECT number FROM revision`);
    if (number !== (vacuumedAt ??= number)) await db.execute(sql`VACUUM`);
    vacuumedAt = number;
  };
}
