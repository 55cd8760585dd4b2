import type { Transaction } from '../../db/Database';
import { FIELD_TYPES, STATED_EDGES } from '../../db/fragments';
import { sql, type Sql } from '../../db/sql';
import type { Rows } from '../apply/keepRows';
import type { Plan } from '../apply/planChanges';

/** Selects the planned claims whose SQL is new, gone, or to be read differently. */
export function changedSql({ changed }: Plan): Sql {
  return sql`
    SELECT resource_id, scope_id, position
    FROM ${changed} AS changed LEFT JOIN observation stored USING (resource_id, scope_id)
    WHERE ${analysed(sql`changed.properties`)} IS DISTINCT FROM ${analysed(sql`stored.properties`)}`;
}

/**
 * Runs before the planned claims are stored. Queues the SQL that is new, and drops from the queue
 * what is retired. Returns how many views the run has to wait for.
 */
export async function queueChangedSql(
  tx: Transaction,
  plan: Plan,
  runIds: number[],
): Promise<number> {
  const { sent, changed, removed } = plan;
  if (removed.count > 0) {
    await tx.execute(sql`
      DELETE FROM pending_analysis
      WHERE (resource_id, scope_id) IN (SELECT resource_id, scope_id FROM ${removed} AS removed)`);
  }
  const resent = sent.count && (await awaitResentSql(tx, sent, runIds.at(-1) ?? null));
  return resent + (changed.count && (await queue(tx, runIds, changedSql(plan))));
}

/**
 * A run waits for the queued views that it sends again, and they are due at once. It gets the report
 * of one that had been set aside.
 */
function awaitResentSql(tx: Transaction, sent: Rows, runId: number | null): Promise<number> {
  const wasAside = sql`set_aside_at IS NOT NULL`;
  return tx.execute(sql`
    UPDATE pending_analysis AS pending SET
      run_id = CASE WHEN ${wasAside} THEN ${runId}::int ELSE run_id END,
      position = CASE WHEN ${wasAside} THEN sent.position ELSE pending.position END,
      other_run_ids = CASE WHEN ${wasAside} THEN '{}' ELSE other_run_ids || ${runId}::int END,
      set_aside_at = NULL, retry_at = NULL
    FROM ${sent} AS sent
    WHERE (pending.resource_id, pending.scope_id) = (sent.resource_id, sent.scope_id)
      AND hash IS NOT NULL`);
}

/** Runs before the merged resources are stored. `named` has the URIs of all that are not stored yet. */
export function queueReadersOfChangedColumns(
  tx: Transaction,
  touched: Rows,
  merged: Rows,
  runIds: number[],
  named: Rows = touched,
): Promise<number> {
  const reshaped = sql`
    SELECT DISTINCT unnest(ARRAY[id, old.parent_id, new.parent_id]) AS id
    FROM ${touched} AS touched LEFT JOIN resource old USING (id) LEFT JOIN ${merged} AS new USING (id)
    WHERE (${touched.count < 1_000} OR EXISTS (SELECT FROM scope WHERE origin = 'inferred'))
      AND ${shape(sql`old`)} IS DISTINCT FROM ${shape(sql`new`)}`;
  return queue(tx, runIds, readersOf(reshaped, named));
}

export function queueReaders(tx: Transaction, tableIds: Sql, runIds: number[]): Promise<number> {
  return queue(tx, runIds, readersOf(tableIds));
}

/**
 * Selects the observations whose SQL reads some tables. A table's own SQL counts among them. `named`
 * gives the URIs of the tables that are not stored yet.
 */
export function readersOf(tableIds: Sql, named: Sql = sql`resource`): Sql {
  return sql`
    WITH reshaped AS (${tableIds}), inferred AS (
      SELECT scope_id FROM reshaped JOIN ${STATED_EDGES} ON from_id = id
      WHERE kind = 'lineage' AND closed_revision IS NULL
      UNION SELECT scope_id FROM reshaped JOIN observation ON resource_id = id
    )
    SELECT resource_id, scope_id, NULL::int AS position
    FROM (${ownersOf(sql`SELECT scope_id FROM inferred`)}) AS it
    UNION SELECT resource_id, scope_id, NULL FROM pending_analysis, unnest(table_uris) AS table_uri
    WHERE set_aside_at IS NOT NULL AND (table_uri IN (
      SELECT uri FROM reshaped JOIN resource USING (id)
      UNION ALL SELECT uri FROM reshaped JOIN ${named} AS named USING (id))) IS TRUE`;
}

/** The observations that some scopes, where they are inferred ones, were inferred from. */
export function ownersOf(scopeIds: Sql): Sql {
  return sql`
    SELECT scope.owner_id AS resource_id, owner.id AS scope_id, scope.id AS inferred_scope_id
    FROM (SELECT DISTINCT * FROM (${scopeIds}) AS ids) AS wanted (id)
    CROSS JOIN LATERAL (SELECT * FROM scope WHERE id = wanted.id OFFSET 0) AS scope
    JOIN scope owner
      ON (owner.source_id, owner.origin, owner.owner_id, owner.name)
       = (scope.source_id, 'declared', 0, scope.name)
    WHERE scope.origin = 'inferred'`;
}

/**
 * Queues observations for all of `runIds` to wait for. Those with a position have new SQL. The run
 * that changed a view's SQL gets its report, or else the latest run to queue it. A later run need not
 * wait for an analysis that is under way, and new SQL starts with no attempts against it.
 */
function queue(tx: Transaction, runIds: number[], observations: Sql): Promise<number> {
  const isNewSql = sql`excluded.position IS NOT NULL`;
  const isTakenOver = sql`${isNewSql} OR excluded.run_id > pending.run_id OR pending.run_id IS NULL`;
  return tx.execute(sql`
    INSERT INTO pending_analysis AS pending
      (resource_id, scope_id, position, run_id, sql_run_id, other_run_ids)
    SELECT *, CASE WHEN position IS NOT NULL THEN run_id END, array_remove(${runIds}::int[], run_id)
    FROM (SELECT *, ${reportingRun(runIds)} AS run_id FROM (${observations}) AS it) AS it
    ON CONFLICT (resource_id, scope_id) DO UPDATE SET
      run_id = greatest(excluded.run_id, pending.run_id),
      sql_run_id = coalesce(excluded.sql_run_id, pending.sql_run_id),
      position = CASE WHEN ${isNewSql} OR (pending.sql_run_id IS NULL AND (${isTakenOver}))
                      THEN excluded.position ELSE pending.position END,
      other_run_ids = ARRAY(
        SELECT DISTINCT id FROM unnest(pending.other_run_ids || pending.run_id || ${runIds}::int[]) AS id
        WHERE id IS NOT NULL AND id IS DISTINCT FROM greatest(excluded.run_id, pending.run_id)),
      attempts = CASE WHEN ${isNewSql} THEN 0
                      WHEN (${isTakenOver}) AND pending.leased_until IS NOT NULL
                      THEN greatest(pending.attempts - 1, 0) ELSE pending.attempts END,
      failures = CASE WHEN ${isNewSql} THEN 0 ELSE pending.failures END,
      leased_until = CASE WHEN ${isTakenOver} THEN NULL ELSE pending.leased_until END,
      retry_at = CASE WHEN ${isTakenOver} THEN NULL ELSE pending.retry_at END,
      set_aside_at = NULL`);
}

/** The last of the runs. One of the view's own source is preferred, since no other lists its changes. */
function reportingRun(runIds: number[]): Sql {
  if (runIds.length < 2) return sql`${runIds[0] ?? null}::int`;
  return sql`(
    SELECT id FROM unnest(${runIds}::int[]) WITH ORDINALITY AS waiting (id, rank) LEFT JOIN run USING (id)
    ORDER BY (run.source_id = (SELECT source_id FROM scope WHERE scope.id = scope_id)) IS TRUE DESC,
             rank DESC
    LIMIT 1)`;
}

/** All that analysis reads of a claim's properties; null for one that is not analysed. */
export function analysed(properties: Sql): Sql {
  return sql`
    CASE WHEN ${properties} ? 'raw_code' AND ${properties} ->> 'type' = 'table' THEN jsonb_build_object(
      'code', ${properties} ->> 'raw_code',
      'dialect', ${properties} ->> 'sql_dialect',
      'technology', ${properties} ->> 'database_technology',
      'prefix', ${properties} ->> 'platform_uri_prefix') END`;
}

/** All that analysis reads of a column, or of a table apart from its columns. */
export function shape(row: Sql): Sql {
  return sql`
    CASE WHEN ${row}.observed AND ${row}.properties ->> 'type' = ANY(${FIELD_TYPES})
         THEN jsonb_build_array(${row}.parent_id, ${row}.properties -> 'name',
                ${row}.properties -> 'ordinal_position', ${row}.properties -> 'inferred')
         WHEN ${row}.observed THEN ${row}.properties -> 'incomplete_columns' END`;
}
