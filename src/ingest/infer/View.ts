import type { Queryable } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { analysed, ownersOf } from './queueAnalysis';

/** One source's observation of a table, as far as inference is concerned. */
export interface View {
  resourceId: number;
  scopeId: number;
  uri: string;
  sourceId: number;
  scopeName: string;
  /** Null once the observation is gone or has no SQL: what was inferred from it goes too. */
  sql: ViewSql | null;
  /** The run to report to, and the observation's position in it. */
  runId: number | null;
  position: number | null;
}

export interface ViewSql {
  code: string;
  dialect: string | null;
  technology: string | null;
  prefix: string | null;
}

const VIEWS_PER_ROUND = 2_000;

export function readPendingViews(db: Queryable): Promise<View[]> {
  return readViews(
    db,
    sql`SELECT resource_id, scope_id FROM pending_analysis ORDER BY 1, 2 LIMIT ${VIEWS_PER_ROUND}`,
  );
}

/**
 * The other views that lie on a way from one of these back to a table that these read. Their
 * inferred columns and those of these views may rest on each other, so they are solved together.
 */
export function readEntangledViews(db: Queryable, views: View[], reads: string[]): Promise<View[]> {
  const ids = views.map((view) => view.resourceId);
  const inferred = sql`
    SELECT from_id, to_id FROM edge
    WHERE kind = 'lineage' AND closed_revision IS NULL
      AND (SELECT origin FROM scope WHERE id = scope_id) = 'inferred'`;
  const scopesBetween = sql`
    SELECT scope_id FROM between_them,
      LATERAL (SELECT scope_id FROM observation WHERE resource_id = id OFFSET 0) AS it`;
  return readViews(
    db,
    sql`
      WITH RECURSIVE upstream (id) AS (
        SELECT id FROM resource WHERE uri = ANY(${reads})
        UNION SELECT from_id FROM upstream, LATERAL (${inferred} AND to_id = upstream.id OFFSET 0) AS it
      ), between_them (id) AS (
        SELECT unnest(${ids}::int[])
        UNION SELECT to_id FROM between_them,
          LATERAL (${inferred} AND from_id = between_them.id OFFSET 0) AS it
        WHERE (to_id IN (SELECT id FROM upstream)) IS TRUE -- Hashed once, and not joined each step.
      )
      SELECT resource_id, scope_id
      FROM (${ownersOf(scopesBetween)}) AS it
      EXCEPT SELECT * FROM unnest(${ids}::int[], ${views.map((view) => view.scopeId)}::int[])`,
  );
}

/** Each view is looked up: the planner cannot tell how few are chosen, and would scan for them. */
function readViews(db: Queryable, chosen: Sql): Promise<View[]> {
  const own = sql`(resource_id, scope_id) = (chosen.resource_id, chosen.scope_id)`;
  return db.query(sql`
    SELECT resource_id AS "resourceId", scope_id AS "scopeId", source_id AS "sourceId",
           scope.name AS "scopeName", run_id AS "runId", position,
           coalesce((SELECT uri FROM resource WHERE id = resource_id), '') AS uri,
           (SELECT ${analysed(sql`properties`)} FROM observation WHERE ${own}) AS sql
    FROM (${chosen}) AS chosen
    JOIN scope ON scope.id = scope_id
    LEFT JOIN pending_analysis USING (resource_id, scope_id)
    ORDER BY uri, source_id, scope_id`);
}
