import type { Transaction } from '../../db/Database';
import { FIELD_TYPES } from '../../db/fragments';
import { sql } from '../../db/sql';
import { keepRows } from '../apply/keepRows';
import { mergeClaims } from '../apply/mergeResources';
import type { Plan } from '../apply/planChanges';
import type { OpenRun } from '../runs/runState';
import { analysed, changedSql, readersOf, shape } from './queueAnalysis';
import type { KnownColumn } from './readTables';
import { findViews, keyOf, selectViews, type View, type ViewKey } from './View';

/** All that inference would see differently once a plan had landed. */
export interface Overlay {
  /** The views whose SQL the plan changes. */
  views: (View & { position: number })[];
  /** The keys of the views that it retires. */
  retired: string[];
  reshaped: Reshaped[];
  /** The stored views that read a table whose columns change. */
  readers: ViewKey[];
}

/** A resource that the plan changes as a column, or as a table that has unknown columns. */
export interface Reshaped {
  uri: string;
  parentUri: string | null;
  column: KnownColumn | null;
  incomplete: boolean;
}

/** An overlay is held in memory. */
export const OVERLAY_LIMITS = { columns: 300_000, sqlBytes: 50_000_000 };

/** Returns nothing for a plan that calls for no analysis. */
export async function readOverlay(
  tx: Transaction,
  plan: Plan,
  run: OpenRun,
): Promise<Overlay | 'too large' | undefined> {
  const { named, changed, removed, outgoing, affected } = plan;
  const planned = sql`
    SELECT resource_id, scope_id, position, uri, ${analysed(sql`properties`)} AS sql
    FROM (${changedSql(plan)}) AS it
    JOIN ${changed} AS changed USING (resource_id, scope_id, position)`;
  const [{ views, bytes, hasInferred }] = await tx.query<Record<string, number>>(sql`
    SELECT count(*)::int AS views, coalesce(sum(pg_column_size(sql) + 500), 0)::float AS bytes,
           (SELECT count(*)::int FROM (SELECT FROM scope WHERE origin = 'inferred' LIMIT 1) AS it)
             AS "hasInferred"
    FROM (${planned}) AS planned`);
  if (views === 0 && !hasInferred) return undefined;

  const claims = sql`
    SELECT resource_id, scope_id, parent_id, properties FROM observation
    WHERE resource_id IN (${affected}) AND NOT EXISTS (
      SELECT FROM (${outgoing}) AS it
      WHERE (resource_id, scope_id) = (observation.resource_id, observation.scope_id))
    UNION ALL SELECT resource_id, scope_id, parent_id, properties FROM ${changed} AS changed
    WHERE resource_id IN (${affected})`;
  const sources = sql`(
    SELECT id, name, CASE WHEN id = ${run.sourceId} AND NOT active
                          THEN ${run.sourceSettings.priority ?? 0} ELSE priority END AS priority
    FROM source)`;
  const reshaped = await keepRows(
    tx,
    changed.count + removed.count,
    'id int, old_parent_id int, parent_id int, properties jsonb',
    sql`
      SELECT id, old.parent_id AS old_parent_id, new.parent_id, new.properties
      FROM (SELECT DISTINCT resource_id AS id FROM (${affected}) AS it) AS it
      LEFT JOIN resource old USING (id)
      LEFT JOIN (SELECT *, true AS observed FROM (${mergeClaims(claims, sources)}) AS it) AS new USING (id)
      WHERE ${shape(sql`old`)} IS DISTINCT FROM ${shape(sql`new`)}`,
  );
  const readers = await findViews(
    tx,
    readersOf(sql`
      SELECT DISTINCT unnest(ARRAY[id, old_parent_id, parent_id]) AS id FROM ${reshaped} AS it`),
  );
  if (views === 0 && readers.length === 0) return undefined;
  if (bytes > OVERLAY_LIMITS.sqlBytes || reshaped.count > OVERLAY_LIMITS.columns)
    return 'too large';

  const retired = await findViews(
    tx,
    sql`
      SELECT resource_id, scope_id FROM ${removed} AS removed JOIN observation USING (resource_id, scope_id)
      WHERE properties ? 'raw_code'`,
  );
  return {
    views: await tx.query(sql`
      WITH planned AS MATERIALIZED (${planned})
      SELECT it.*, position FROM (${selectViews(sql`SELECT * FROM planned`)}) AS it
      JOIN planned ON (resource_id, scope_id) = ("resourceId", "scopeId") ORDER BY position`),
    retired: retired.map(keyOf),
    readers,
    reshaped: await tx.query(sql`
      SELECT uri, "parentUri", coalesce(properties @> '{"incomplete_columns": true}', false) AS incomplete,
             CASE WHEN properties ->> 'type' = ANY(${FIELD_TYPES}) THEN json_build_object(
               'uri', uri, 'name', properties ->> 'name', 'ordinal', properties -> 'ordinal_position',
               'inferred', properties @> '{"inferred": true}') END AS column
      FROM (
        SELECT coalesce(self.uri, (SELECT uri FROM resource WHERE id = it.id)) AS uri, properties,
               coalesce(parent.uri, (SELECT uri FROM resource WHERE id = it.parent_id)) AS "parentUri"
        FROM ${reshaped} AS it
        LEFT JOIN ${named} AS self ON self.id = it.id
        LEFT JOIN ${named} AS parent ON parent.id = it.parent_id
      ) AS it ORDER BY uri`),
  };
}
