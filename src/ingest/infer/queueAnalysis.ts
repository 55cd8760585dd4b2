import type { Transaction } from '../../db/Database';
import { FIELD_TYPES } from '../../db/fieldTypes';
import { sql, type Sql } from '../../db/sql';

/** The planned claims whose SQL is new, gone, or to be read differently. */
export const CHANGED_SQL = sql`
  SELECT resource_id, scope_id, position
  FROM changed LEFT JOIN observation stored USING (resource_id, scope_id)
  WHERE ${analysed(sql`changed.properties`)} IS DISTINCT FROM ${analysed(sql`stored.properties`)}`;

/** Runs before the planned claims are stored. */
export async function queueChangedSql(tx: Transaction, runId: number | null): Promise<void> {
  await queue(tx, runId, CHANGED_SQL);
}

/** Runs before the table `merged` is stored. A table's own SQL counts among its readers. */
export async function queueReadersOfChangedColumns(
  tx: Transaction,
  runId: number | null,
): Promise<void> {
  await queue(
    tx,
    runId,
    sql`
      WITH reshaped AS (
        SELECT DISTINCT unnest(ARRAY[id, old.parent_id, new.parent_id]) AS id
        FROM touched LEFT JOIN resource old USING (id) LEFT JOIN merged new USING (id)
        WHERE EXISTS (SELECT FROM scope WHERE origin = 'inferred')
          AND ${shape(sql`old`)} IS DISTINCT FROM ${shape(sql`new`)}
      ), inferred AS (
        SELECT scope_id FROM reshaped JOIN edge ON from_id = id
        WHERE kind = 'lineage' AND closed_revision IS NULL
        UNION SELECT scope_id FROM reshaped JOIN observation ON resource_id = id
      )
      ${ownersOf(sql`SELECT scope_id FROM inferred`)}`,
  );
}

/** The observations that some scopes, where they are inferred ones, were inferred from. */
export function ownersOf(scopeIds: Sql): Sql {
  return sql`
    SELECT scope.owner_id AS resource_id, owner.id AS scope_id, NULL::int AS position
    FROM scope JOIN scope owner
      ON (owner.source_id, owner.origin, owner.owner_id, owner.name)
       = (scope.source_id, 'declared', 0, scope.name)
    WHERE scope.id IN (${scopeIds}) AND scope.origin = 'inferred'`;
}

function queue(tx: Transaction, runId: number | null, observations: Sql): Promise<number> {
  return tx.execute(sql`
    INSERT INTO pending_analysis AS pending (resource_id, scope_id, position, run_id)
    SELECT *, ${runId}::int FROM (${observations}) AS it
    ON CONFLICT (resource_id, scope_id) DO UPDATE
    SET (run_id, position) = (excluded.run_id, excluded.position)
    WHERE excluded.run_id IS NOT NULL AND excluded.run_id IS DISTINCT FROM pending.run_id`);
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
function shape(row: Sql): Sql {
  return sql`
    CASE WHEN ${row}.observed AND ${row}.properties ->> 'type' = ANY(${FIELD_TYPES})
         THEN jsonb_build_array(${row}.parent_id, ${row}.properties -> 'name',
                ${row}.properties -> 'ordinal_position', ${row}.properties -> 'inferred')
         WHEN ${row}.observed THEN ${row}.properties -> 'incomplete_columns' END`;
}
