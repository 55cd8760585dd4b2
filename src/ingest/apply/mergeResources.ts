import type { Transaction } from '../../db/Database';
import { CLAIM_ORDER, STATED_EDGES } from '../../db/fragments';
import { sql, type Sql } from '../../db/sql';
import { UNKNOWN_TYPE } from '../../model/builtInTypes';
import { BY_EDIT } from '../../model/edges';
import { queueReadersOfChangedColumns } from '../infer/queueAnalysis';
import { countRows, keepRows, type Rows } from './keepRows';
import type { Revision } from './nextRevision';
import type { Plan } from './planChanges';
import {
  insertColumns,
  insertResources,
  recordEndings,
  updateResources,
  writeColumns,
} from './writeResources';

/** The columns of the rows that name resources to merge. */
export const TOUCHED = 'id int, uri text, is_new boolean';

/**
 * Makes each touched resource what the claims now say: observed, a placeholder, or retired. Returns
 * how many views that queued for analysis. Call `followEdits` afterwards.
 */
export async function mergeResources(
  tx: Transaction,
  touched: Rows,
  revision: Revision,
  runIds: number[] = [],
): Promise<number> {
  if (touched.count === 0) return 0;
  const merged = await keepRows(
    tx,
    touched.count,
    `${TOUCHED}, observed boolean, parent_id int, properties jsonb, words text[]`,
    selectMerged(touched),
  );
  const queued = await queueReadersOfChangedColumns(tx, touched, merged, runIds);
  await recordEndings(tx, touched, merged, revision);
  await updateResources(tx, merged, revision);
  await insertResources(tx, merged, revision);
  await writeColumns(
    tx,
    sql`SELECT id FROM ${merged} AS merged WHERE observed AND NOT is_new`,
    sql`SELECT id, properties FROM ${merged} AS merged WHERE observed`,
  );
  return queued;
}

/** The same for a plan's lone claims, which become resources as they are. Most of a first upload does. */
export async function createResources(
  tx: Transaction,
  { changed, named }: Plan,
  revision: Revision,
  runIds: number[],
): Promise<number> {
  const lone = sql`(
    SELECT resource_id AS id, uri, true AS is_new, true AS observed, parent_id, properties,
           ${wordsOf(sql`properties ->> 'description'`)} AS words
    FROM ${changed} AS changed WHERE is_lone)`;
  const created = Object.assign(lone, { count: await countRows(tx, changed.count, lone) });
  if (created.count === 0) return 0;
  const queued = await queueReadersOfChangedColumns(tx, created, created, runIds, named);
  await insertResources(tx, created, revision);
  await insertColumns(tx, sql`SELECT id, properties FROM ${created} AS created`);
  return queued;
}

function wordsOf(description: Sql): Sql {
  return sql`search_words(concat_ws(' ', uri, properties ->> 'name', ${description}))`;
}

/**
 * Merges claims, which are ranked by the rows of `sources`, into one row for each resource. They are
 * sorted once for all groups, where ORDER BY in each aggregate would sort each group. A claim that
 * equals the one before it adds nothing, and is not merged.
 */
export function mergeClaims(claims: Sql, sources: Sql = sql`source`): Sql {
  return sql`
    SELECT resource_id AS id,
           CASE min(origin) WHEN 'inferred' THEN merge_claims(properties) || '{"inferred": true}'
                ELSE merge_claims(properties) END AS properties,
           (array_agg(parent_id) FILTER (WHERE parent_id IS NOT NULL))[1] AS parent_id
    FROM (
      SELECT resource_id, parent_id, origin, properties,
             lag(properties) OVER (PARTITION BY resource_id ORDER BY ${CLAIM_ORDER}) AS previous
      FROM (${claims}) AS claim
      JOIN scope ON scope.id = scope_id
      JOIN ${sources} AS source ON source.id = source_id
      ORDER BY resource_id, ${CLAIM_ORDER}
    ) AS claim
    WHERE properties IS DISTINCT FROM previous
    GROUP BY resource_id`;
}

/**
 * Whether a source refers to a resource. Edits have no say in that. OFFSET 0 keeps each test a look-up,
 * where the planner might hash a whole table.
 */
export function isReferredTo(id: Sql): Sql {
  const stated = sql`SELECT FROM ${STATED_EDGES} WHERE closed_revision IS NULL AND scope_id <> ${BY_EDIT}`;
  return sql`
       EXISTS (${stated} AND from_id = ${id} OFFSET 0)
    OR EXISTS (${stated} AND to_id = ${id} OFFSET 0)
    OR EXISTS (SELECT FROM observation WHERE parent_id = ${id} OFFSET 0)
    OR EXISTS (SELECT FROM container_hint WHERE resource_id = ${id} OFFSET 0)
    OR EXISTS (SELECT FROM usage WHERE resource_id = ${id} OFFSET 0)`;
}

/** Hints that one scope gives are ranked by their own content, which no upload order affects. */
const selectPlaceholders = (touched: Rows): Sql => sql`
  WITH hint AS (
    SELECT resource_id AS id, hint.parent_id,
           row_number() OVER (
             ORDER BY ${CLAIM_ORDER}, hint.type, hint.name, coalesce(parent.uri, new_parent.uri)
           ) AS rank,
           jsonb_strip_nulls(jsonb_build_object(
             'type', hint.type, 'name', hint.name,
             'parent_container', coalesce(parent.uri, new_parent.uri))) AS properties
    FROM container_hint hint
    JOIN scope ON scope.id = scope_id
    JOIN source ON source.id = source_id
    LEFT JOIN resource parent ON parent.id = hint.parent_id
    LEFT JOIN ${touched} AS new_parent ON new_parent.id = hint.parent_id
    WHERE resource_id IN (SELECT id FROM unobserved)
  )
  SELECT id, coalesce(merge_claims(properties ORDER BY rank) FILTER (WHERE adds), '{}') AS properties,
         (array_agg(parent_id ORDER BY rank) FILTER (WHERE parent_id IS NOT NULL))[1] AS parent_id
  FROM unobserved LEFT JOIN (
    SELECT *, properties IS DISTINCT FROM lag(properties) OVER (PARTITION BY id ORDER BY rank) AS adds
    FROM hint
  ) AS hint USING (id)
  GROUP BY id`;

const EDITED = withEdits(sql`it.properties`, sql`annotation.shown`);

/** One row for each touched resource that is not retired. */
const selectMerged = (touched: Rows): Sql => sql`
  WITH unobserved AS MATERIALIZED (
    SELECT id FROM (
      SELECT id FROM ${touched} AS touched
      WHERE NOT EXISTS (SELECT FROM observation WHERE resource_id = touched.id) OFFSET 0
    ) AS touched
    WHERE ${isReferredTo(sql`touched.id`)}
  )
  SELECT id, uri, is_new, observed, parent_id,
         CASE WHEN properties ?& '{type,name}' THEN ${EDITED}
              ELSE jsonb_build_object('type', ${UNKNOWN_TYPE}::text, 'name', uri) || ${EDITED}
         END AS properties,
         ${wordsOf(sql`coalesce(annotation.shown ->> 'description', properties ->> 'description')`)} AS words
  FROM (
    SELECT *, true AS observed FROM (${mergeClaims(sql`
      SELECT * FROM observation WHERE resource_id IN (SELECT id FROM ${touched} AS touched)`)}) AS claimed
    UNION ALL SELECT *, false FROM (${selectPlaceholders(touched)}) AS placeholder
  ) AS it
  JOIN ${touched} AS touched USING (id)
  LEFT JOIN annotation ON annotation.resource_id = id`;

/**
 * Lays a resource's `Entries`, which may be null, over the merged properties of its sources. A list that
 * an edit empties is left with no value, so that `owners is null` finds it.
 */
function withEdits(properties: Sql, entries: Sql): Sql {
  const sentTags = sql`coalesce(${properties} -> 'tags', '[]')`;
  return sql`CASE WHEN ${entries} IS NULL THEN ${properties} ELSE (
    SELECT CASE tags WHEN ${sentTags} THEN ${properties} WHEN '[]' THEN ${properties} - 'tags'
                ELSE jsonb_set(${properties}, '{tags}', tags) END
        || coalesce(jsonb_set('{}', '{meta}', coalesce(${properties} -> 'meta', '{}') || meta), '{}')
        || coalesce(plain, '{}')
    FROM (
      SELECT jsonb_object_agg(key, nullif(value, '[]')) FILTER (WHERE part = key) AS plain,
             jsonb_object_agg(name, value) FILTER (WHERE part = 'meta') AS meta,
             (${sentTags} - coalesce(array_agg(name) FILTER (WHERE part = 'tags' AND value = 'false'), '{}'))
               || coalesce(jsonb_agg(name ORDER BY name COLLATE "C") FILTER (
                    WHERE part = 'tags' AND value = 'true' AND NOT ${sentTags} ? name), '[]') AS tags
      FROM jsonb_each(${entries}), split_part(key, '.', 1) AS part,
           substr(key, length(part) + 2) AS name
    ) AS edited) END`;
}
