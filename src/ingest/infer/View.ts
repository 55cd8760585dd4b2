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
      AND EXISTS (SELECT FROM scope WHERE id = scope_id AND origin = 'inferred')`;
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
        WHERE to_id IN (SELECT id FROM upstream)
      )
      SELECT resource_id, scope_id
      FROM (${ownersOf(sql`SELECT scope_id FROM between_them JOIN observation ON resource_id = id`)}) AS it
      EXCEPT SELECT * FROM unnest(${ids}::int[], ${views.map((view) => view.scopeId)}::int[])`,
  );
}

function readViews(db: Queryable, chosen: Sql): Promise<View[]> {
  return db.query(sql`
    SELECT resource_id AS "resourceId", scope_id AS "scopeId", coalesce(uri, '') AS uri,
           source_id AS "sourceId", scope.name AS "scopeName", run_id AS "runId", position,
           ${analysed(sql`observation.properties`)} AS sql
    FROM (${chosen}) AS chosen
    JOIN scope ON scope.id = scope_id
    LEFT JOIN resource ON resource.id = resource_id
    LEFT JOIN observation USING (resource_id, scope_id)
    LEFT JOIN pending_analysis USING (resource_id, scope_id)
    ORDER BY uri, source_id, scope_id`);
}
