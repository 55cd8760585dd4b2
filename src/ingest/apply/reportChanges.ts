import type { Transaction } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { createTemp } from './createTemp';
import { OUTGOING } from './planChanges';

export interface RunCounts {
  created: number;
  updated: number;
  unchanged: number;
  removed: number;
}

export interface ReportedRun {
  id: number;
  sourceId: number;
  dryRun: boolean;
}

/** Stores what a plan adds to, changes in and removes from its source's claims, and counts it. */
export async function reportChanges(tx: Transaction, run: ReportedRun): Promise<RunCounts> {
  const scopes = sql`SELECT id FROM scope WHERE source_id = ${run.sourceId}`;
  await compareClaims(tx, scopes);
  await tx.execute(sql`
    INSERT INTO run_change (run_id, position, change, edge_kind, resource_id, to_id, detail)
    SELECT ${run.id}, row_number() OVER (), *
    FROM ((${resourceChanges()}) UNION ALL (${edgeChanges(notStatedElsewhere(scopes))})) AS change`);
  if (run.dryRun) await replaceUnusedIds(tx, run.id);
  return countRecords(tx, run.sourceId);
}

/** The table `compared`: the source's word on each resource it claimed, before and after the plan. */
async function compareClaims(tx: Transaction, scopes: Sql): Promise<void> {
  await createTemp(
    tx,
    'compared',
    sql`
      WITH stored AS (
        SELECT resource_id, scope_id, properties, outgoing.scope_id IS NULL AS stays
        FROM observation LEFT JOIN (${OUTGOING}) AS outgoing USING (resource_id, scope_id)
        WHERE scope_id IN (${scopes})
          AND resource_id IN (SELECT resource_id FROM changed UNION SELECT resource_id FROM removed)
      )
      SELECT resource_id,
             merge_claims(properties ORDER BY origin, name) FILTER (WHERE was) AS before,
             merge_claims(properties ORDER BY origin, name) FILTER (WHERE stays) AS after,
             bool_or(was AND origin = 'declared') AS declared
      FROM (
        SELECT *, true AS was FROM stored
        UNION ALL
        SELECT resource_id, scope_id, properties, true, false FROM changed
        WHERE resource_id IN (SELECT resource_id FROM stored)
      ) AS claim
      JOIN scope ON scope.id = scope_id
      GROUP BY resource_id`,
  );
}

function resourceChanges(): Sql {
  return sql`
    (SELECT 'ADDED'::change, NULL::edge_kind, resource_id, NULL::int, NULL::jsonb
     FROM changed WHERE NOT EXISTS (SELECT FROM compared WHERE resource_id = changed.resource_id)
     GROUP BY resource_id ORDER BY resource_id)
    UNION ALL
    (SELECT CASE WHEN after IS NULL THEN 'REMOVED' ELSE 'CHANGED' END::change,
            NULL, resource_id, NULL,
            jsonb_strip_nulls(jsonb_build_object(
              'type', after -> 'type', 'previousType', before -> 'type',
              'dataType', after -> 'native_data_type',
              'previousDataType', before -> 'native_data_type',
              'properties', ARRAY(
                SELECT key FROM jsonb_object_keys(before || after) AS key
                WHERE before -> key IS DISTINCT FROM after -> key ORDER BY key)))
     FROM compared WHERE before IS DISTINCT FROM after ORDER BY resource_id)`;
}

/** Rows of run_change for the planned edges, named `it`, that meet a condition. */
export function edgeChanges(condition: Sql): Sql {
  return sql`
    SELECT CASE WHEN bool_and(opens) THEN 'ADDED' WHEN bool_or(opens) THEN 'CHANGED'
                ELSE 'REMOVED' END::change, kind, from_id, to_id, NULL::jsonb
    FROM (
      SELECT scope_id, kind, from_id, to_id, true AS opens FROM opening
      UNION ALL SELECT scope_id, kind, from_id, to_id, false FROM closing
    ) AS it
    WHERE ${condition}
    GROUP BY kind, from_id, to_id
    ORDER BY kind, from_id, to_id`;
}

/** Leaves out an edge that another of the source's claims states both before and after. */
function notStatedElsewhere(scopes: Sql): Sql {
  return sql`
    NOT EXISTS (
      SELECT FROM edge
      WHERE (kind, from_id, to_id) = (it.kind, it.from_id, it.to_id)
        AND closed_revision IS NULL AND scope_id IN (${scopes})
        AND NOT EXISTS (
          SELECT FROM closing
          WHERE (declarer_id, scope_id, kind, from_id, to_id)
              = (edge.declarer_id, edge.scope_id, edge.kind, edge.from_id, edge.to_id)))`;
}

/** The ids that a dry run planned will go to other URIs, so its report keeps the URIs instead. */
async function replaceUnusedIds(tx: Transaction, runId: number): Promise<void> {
  await tx.execute(sql`
    UPDATE run_change SET resource_id = NULL, detail = jsonb_build_object('uri', uri)
    FROM named WHERE run_id = ${runId} AND named.id = resource_id AND is_new`);
  await tx.execute(sql`
    UPDATE run_change
    SET to_id = NULL, detail = coalesce(detail, '{}') || jsonb_build_object('toUri', uri)
    FROM named WHERE run_id = ${runId} AND named.id = to_id AND is_new`);
}

async function countRecords(tx: Transaction, sourceId: number): Promise<RunCounts> {
  const declared = sql`
    scope_id IN (SELECT id FROM scope WHERE source_id = ${sourceId} AND origin = 'declared')`;
  const [counts] = await tx.query<RunCounts>(sql`
    SELECT count(*) FILTER (WHERE same IS NULL)::int AS created,
           count(*) FILTER (WHERE NOT same)::int AS updated,
           count(*) FILTER (WHERE same)::int AS unchanged,
           (SELECT count(*)::int FROM removed WHERE ${declared}) AS removed
    FROM (
      SELECT hash = stored_hash AS same FROM sent WHERE hash IS NOT NULL AND ${declared}
      UNION ALL SELECT count = stored_count FROM stated_usage
    ) AS record`);
  return counts;
}
