import type { Transaction } from '../../db/Database';
import { FIELD_TYPES } from '../../db/fragments';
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

/** Runs before the planned claims are stored. */
export async function queueChangedSql(
  tx: Transaction,
  plan: Plan,
  runIds: number[],
): Promise<number> {
  return plan.changed.count && queue(tx, runIds, changedSql(plan));
}

/** Runs before the merged resources are stored. */
export function queueReadersOfChangedColumns(
  tx: Transaction,
  touched: Rows,
  merged: Rows,
  runIds: number[],
): Promise<number> {
  const reshaped = sql`
    SELECT DISTINCT unnest(ARRAY[id, old.parent_id, new.parent_id]) AS id
    FROM ${touched} AS touched LEFT JOIN resource old USING (id) LEFT JOIN ${merged} AS new USING (id)
    WHERE (${touched.count < 1_000} OR EXISTS (SELECT FROM scope WHERE origin = 'inferred'))
      AND ${shape(sql`old`)} IS DISTINCT FROM ${shape(sql`new`)}`;
  return queueReaders(tx, reshaped, runIds);
}

export function queueReaders(tx: Transaction, tableIds: Sql, runIds: number[]): Promise<number> {
  return queue(tx, runIds, readersOf(tableIds));
}

/** Selects the observations whose SQL reads some tables. A table's own SQL counts among them. */
export function readersOf(tableIds: Sql): Sql {
  return sql`
    WITH reshaped AS (${tableIds}), inferred AS (
      SELECT scope_id FROM reshaped JOIN edge ON from_id = id
      WHERE kind = 'lineage' AND closed_revision IS NULL
      UNION SELECT scope_id FROM reshaped JOIN observation ON resource_id = id
    )
    ${ownersOf(sql`SELECT scope_id FROM inferred`)}`;
}

/** The observations that some scopes, where they are inferred ones, were inferred from. */
export function ownersOf(scopeIds: Sql): Sql {
  return sql`
    SELECT scope.owner_id AS resource_id, owner.id AS scope_id, NULL::int AS position
    FROM (SELECT DISTINCT * FROM (${scopeIds}) AS ids) AS wanted (id)
    CROSS JOIN LATERAL (SELECT * FROM scope WHERE id = wanted.id OFFSET 0) AS scope
    JOIN scope owner
      ON (owner.source_id, owner.origin, owner.owner_id, owner.name)
       = (scope.source_id, 'declared', 0, scope.name)
    WHERE scope.origin = 'inferred'`;
}

/**
 * The latest run to queue a view gets its report, and the earlier ones still wait for it. That run
 * need not wait for an analysis that is under way, and new SQL starts with no attempts against it.
 */
function queue(tx: Transaction, runIds: number[], observations: Sql): Promise<number> {
  const isTakenOver = sql`excluded.run_id > pending.run_id OR pending.run_id IS NULL`;
  return tx.execute(sql`
    INSERT INTO pending_analysis AS pending (resource_id, scope_id, position, run_id, earlier_run_ids)
    SELECT *, ${runIds.at(-1) ?? null}::int, ${runIds.slice(0, -1)}::int[] FROM (${observations}) AS it
    ON CONFLICT (resource_id, scope_id) DO UPDATE SET
      run_id = greatest(excluded.run_id, pending.run_id),
      position = CASE WHEN ${isTakenOver} THEN excluded.position ELSE pending.position END,
      earlier_run_ids = ARRAY(
        SELECT DISTINCT id FROM unnest(pending.earlier_run_ids || pending.run_id || ${runIds}::int[]) AS id
        WHERE id < greatest(excluded.run_id, pending.run_id)),
      attempts = CASE WHEN excluded.position IS NOT NULL THEN 0
                      WHEN ${isTakenOver} THEN greatest(pending.attempts - 1, 0) ELSE pending.attempts END,
      leased_until = CASE WHEN ${isTakenOver} THEN NULL ELSE pending.leased_until END`);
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
