import type { Queryable } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { analysed, ownersOf, readersOf } from './queueAnalysis';

/** One source's observation of a table, as far as inference is concerned. */
export interface View {
  resourceId: number;
  scopeId: number;
  uri: string;
  sourceId: number;
  scopeName: string;
  /** Null once the observation is gone or has no SQL: what was inferred from it goes too. */
  sql: ViewSql | null;
  /** The scope that holds what was inferred from it, and the hash of that, if anything was. */
  inferredScopeId: number | null;
  inferredHash: string | null;
}

export interface ViewSql {
  code: string;
  dialect: string | null;
  technology: string | null;
  prefix: string | null;
}

/** Names a view without loading its SQL, which has this many bytes. */
export interface ViewKey extends Pick<View, 'resourceId' | 'scopeId' | 'uri'> {
  bytes: number;
}

/** By URI, since a view that a dry run adds has no id of its own. */
export function keyOf({ scopeId, uri }: Pick<View, 'scopeId' | 'uri'>): string {
  return `${scopeId} ${uri}`;
}

export function readViews(
  db: Queryable,
  keys: Pick<View, 'resourceId' | 'scopeId'>[],
): Promise<View[]> {
  if (keys.length === 0) return Promise.resolve([]);
  const stored = sql`(SELECT ${analysed(sql`properties`)} FROM observation WHERE ${OWN})`;
  return db.query(
    selectViews(sql`
      SELECT *, ${URI} AS uri, ${stored} AS sql FROM (${selectKeys(keys)}) AS chosen`),
  );
}

/** Completes rows of resource_id, scope_id, uri and sql. */
export function selectViews(chosen: Sql): Sql {
  return sql`
    SELECT resource_id AS "resourceId", scope_id AS "scopeId", scope.source_id AS "sourceId",
           scope.name AS "scopeName", uri, sql, inferred.id AS "inferredScopeId",
           (SELECT hash FROM observation
            WHERE (resource_id, scope_id) = (chosen.resource_id, inferred.id)) AS "inferredHash"
    FROM (${chosen}) AS chosen
    JOIN scope ON scope.id = scope_id
    LEFT JOIN scope inferred ON (inferred.source_id, inferred.origin, inferred.owner_id, inferred.name)
                              = (scope.source_id, 'inferred', resource_id, scope.name)
    ORDER BY uri, scope.source_id, scope_id`;
}

export function selectKeys(keys: Pick<View, 'resourceId' | 'scopeId'>[]): Sql {
  return sql`
    SELECT * FROM unnest(${keys.map((it) => it.resourceId)}::int[], ${keys.map((it) => it.scopeId)}::int[])
      AS key (resource_id, scope_id)`;
}

/** The views whose SQL reads or defines one of these tables. */
export function findReaders(db: Queryable, uris: string[]): Promise<ViewKey[]> {
  return findViews(db, readersOf(sql`SELECT id FROM resource WHERE uri = ANY(${uris})`));
}

/**
 * The views that lie on a way from one of `uris` to one of `reads`, both ends included. Their inferred
 * columns and those of the views at `uris` may rest on each other, so they are solved together.
 */
export function findViewsBetween(
  db: Queryable,
  uris: string[],
  reads: string[],
): Promise<ViewKey[]> {
  const inferred = sql`
    SELECT from_id, to_id FROM edge
    WHERE kind = 'lineage' AND closed_revision IS NULL
      AND (SELECT origin FROM scope WHERE id = scope_id) = 'inferred'`;
  const scopesBetween = sql`
    SELECT scope_id FROM between_them,
      LATERAL (SELECT scope_id FROM observation WHERE resource_id = id OFFSET 0) AS it`;
  return findViews(
    db,
    sql`
      WITH RECURSIVE upstream (id) AS (
        SELECT id FROM resource WHERE uri = ANY(${reads})
        UNION SELECT from_id FROM upstream, LATERAL (${inferred} AND to_id = upstream.id OFFSET 0) AS it
      ), between_them (id) AS (
        SELECT id FROM resource WHERE uri = ANY(${uris})
        UNION SELECT to_id FROM between_them,
          LATERAL (${inferred} AND from_id = between_them.id OFFSET 0) AS it
        WHERE (to_id IN (SELECT id FROM upstream)) IS TRUE -- Hashed once, and not joined each step.
      )
      ${ownersOf(scopesBetween)}`,
  );
}

/** Each view is looked up: the planner cannot tell how few are chosen, and would scan for them. */
const OWN = sql`(resource_id, scope_id) = (chosen.resource_id, chosen.scope_id)`;
const URI = sql`coalesce((SELECT uri FROM resource WHERE id = resource_id), '')`;

export function findViews(db: Queryable, chosen: Sql): Promise<ViewKey[]> {
  return db.query(sql`
    SELECT resource_id AS "resourceId", scope_id AS "scopeId", ${URI} AS uri, coalesce(
      (SELECT octet_length(properties ->> 'raw_code') FROM observation WHERE ${OWN}), 0) AS bytes
    FROM (${chosen}) AS chosen ORDER BY 1, 2`);
}
