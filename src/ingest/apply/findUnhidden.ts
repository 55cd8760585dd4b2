import { sql, type Sql } from '../../db/sql';

/** A table in which scopes say things of resources. */
export interface Statements {
  table: Sql;
  /** The columns that hold what a row says. */
  content: Sql;
  /** The column that names the observation which the row belongs to. */
  declarer: Sql;
}

export const CLAIMS: Statements = {
  table: sql`observation`,
  content: sql`properties`,
  declarer: sql`resource_id`,
};

export const HINTS: Statements = {
  table: sql`container_hint`,
  content: sql`type, name, parent_id`,
  declarer: sql`declarer_id`,
};

/** Merging this many rows costs less than a long search for a reason not to. */
const FEW_ROWS = 20;
const NEARBY_SCOPES = 100;

/**
 * Selects the resources that some coming or going claims, or hints, may alter. `moving` selects
 * those rows, and `outgoing` the observations that do not stay.
 *
 * Thousands of scopes may say the same of one resource, as every job does of its schema, and merging
 * would read them all. A row is hidden, and alters nothing, if its source has an equal row that
 * stays (a twin) and either ranks above it or is the next one below it. Both searches mostly end at
 * once: one starts at the newest scope, and the other follows the scopes in order of rank.
 *
 * Of equal moving rows only the strongest is tested, since the twin that hides it hides them all. A
 * different row that moves in between a row and its twin is tested in its own right.
 */
export function findUnhidden(statements: Statements, moving: Sql, outgoing: Sql): Sql {
  const { table, content, declarer } = statements;
  const stored = sql`
    SELECT scope_id, ${declarer} AS declarer_id, jsonb_build_array(${content}) AS content
    FROM ${table} WHERE resource_id = it.resource_id`;
  const stays = sql`(stored.declarer_id, stored.scope_id) NOT IN (SELECT * FROM outgoing)`;
  const isPeer = sql`(source_id, origin, owner_id) = (it.source_id, it.origin, it.owner_id)`;

  const hasTwinAbove = (amongNewest: number | null): Sql => sql`
    EXISTS (
      SELECT FROM (${stored} ORDER BY scope_id DESC LIMIT ${amongNewest}) AS stored
      WHERE CASE WHEN stored.content = it.content AND ${stays} THEN
        (SELECT ${isPeer} AND name <= it.name FROM scope WHERE id = stored.scope_id) END)`;
  // Inferred scopes of several owners are ranked among each other, which the index cannot follow.
  const hasTwinNext = sql`
    it.origin <> 'inferred' AND (
      SELECT next.is_twin FROM (
        SELECT id, name FROM scope WHERE ${isPeer} AND name >= it.name
        ORDER BY name LIMIT ${NEARBY_SCOPES}
      ) AS below, LATERAL (
        SELECT bool_and(stored.content = it.content) AS is_twin
        FROM (${stored} AND scope_id = below.id) AS stored WHERE ${stays}
      ) AS next
      WHERE next.is_twin IS NOT NULL ORDER BY below.name LIMIT 1)`;

  return sql`
    WITH outgoing AS (${outgoing})
    SELECT DISTINCT resource_id FROM (
      SELECT resource_id, content, source_id, origin, owner_id, min(name) AS name
      FROM (
        SELECT resource_id, scope_id, jsonb_build_array(${content}) AS content
        FROM (${moving}) AS moving
      ) AS moving, LATERAL (SELECT * FROM scope WHERE id = scope_id OFFSET 0) AS scope
      GROUP BY resource_id, content, source_id, origin, owner_id OFFSET 0
    ) AS it
    WHERE CASE
      WHEN ${hasTwinAbove(FEW_ROWS)} THEN false
      WHEN NOT EXISTS (${stored} ORDER BY scope_id OFFSET ${FEW_ROWS}) THEN true
      WHEN ${hasTwinNext} THEN false
      ELSE NOT ${hasTwinAbove(null)} END`;
}
