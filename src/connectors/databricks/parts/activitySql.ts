import type { Crawl } from '../Crawl';
import type { StatementParameters } from '../Warehouse';

/** In days. */
export const USAGE_WINDOWS = [14, 30, 60];
const DAY_MS = 24 * 60 * 60 * 1000;

export type Level = 'table' | 'column';

/** The values of the markers that the statements on past activity share. */
export function activityParameters({ startedAt, api }: Crawl): StatementParameters {
  const ago = (days: number): string => new Date(startedAt.getTime() - days * DAY_MS).toISOString();
  return {
    ...Object.fromEntries(USAGE_WINDOWS.map((days) => [`since_${days}`, ago(days)])),
    first_day: ago(60).slice(0, 10),
    // A statement starts before its lineage is recorded, and may run for two days.
    first_start: ago(63),
    workspace_id: api.workspaceId,
  };
}

export function isWithin(days: number, time = 'event_time'): string {
  return `${time} >= CAST(:since_${days} AS TIMESTAMP)`;
}

/** The lineage tables are partitioned by date. */
export const IS_RECENT = 'event_date >= CAST(:first_day AS DATE)';

/** System tables cover a whole region, and a notebook's id is unique only in its workspace. */
export const IS_THIS_WORKSPACE = 'workspace_id = coalesce(:workspace_id, workspace_id)';

/** The columns by which the rows below name a table or a column. */
export function keyOf(level: Level): string {
  return `table_catalog, table_schema, table_name${level === 'column' ? ', column_name' : ''}`;
}

/**
 * Each lineage row as up to two accesses: a read of its source and a write of its target.
 * Databricks records a read of a view as a row whose target is the view.
 */
export function accesses(level: Level): string {
  const side = (end: string, isWrite: string): string => `
    SELECT lower(${end}_table_catalog) AS table_catalog, lower(${end}_table_schema) AS table_schema,
      lower(${end}_table_name) AS table_name,
      ${level === 'column' ? `lower(${end}_column_name) AS column_name,` : ''}
      ${isWrite} AS is_write, workspace_id, statement_id, event_id, event_time, event_date, created_by,
      coalesce(entity_metadata.notebook_id, CASE WHEN entity_type = 'NOTEBOOK' THEN entity_id END)
        AS notebook_id
    FROM system.access.${level}_lineage
    WHERE ${IS_RECENT} AND ${end}_table_name IS NOT NULL`;
  const isTargetStored = `coalesce(target_type, '') NOT IN ('VIEW', 'METRIC_VIEW')`;
  return `${side('source', 'false')} UNION ALL ${side('target', isTargetStored)}`;
}

/**
 * One row for each statement and each table or column that it read or wrote, however many lineage
 * rows say so. Work on a cluster has no statement id and no history, so the join is an outer one.
 */
export function statements(level: Level): string {
  return `
    SELECT ${keyOf(level)}, is_write, min(event_time) AS event_time, min(event_date) AS event_date,
      lower(max(coalesce(h.executed_by, a.created_by))) AS user_name,
      max(h.execution_duration_ms) AS runtime,
      max(CASE WHEN is_write THEN h.written_bytes ELSE h.read_bytes END) AS bytes_processed
    FROM (${accesses(level)}) a
    LEFT JOIN system.query.history h
      ON h.statement_id = a.statement_id AND h.start_time >= CAST(:first_start AS TIMESTAMP)
    WHERE coalesce(h.execution_status, 'FINISHED') = 'FINISHED'
    GROUP BY ${keyOf(level)}, is_write,
      coalesce(a.statement_id, a.event_id, CAST(a.event_time AS STRING))`;
}
