import type { Transaction } from '../../db/Database';
import { EDGE_COLUMNS } from '../../db/fragments';
import { sql, type Sql } from '../../db/sql';
import { followEdits } from '../edits/followEdits';
import { queueChangedSql } from '../infer/queueAnalysis';
import { findUnhidden, HINTS } from './findUnhidden';
import { keepRows, type Rows } from './keepRows';
import { createResources, isReferredTo, mergeResources, TOUCHED } from './mergeResources';
import { nextRevision, type Revision } from './nextRevision';
import { CHECKED_CLAIMS, type Plan } from './planChanges';
import { refreshStatistics } from './refreshStatistics';

/**
 * Carries out a plan as the next revision. Returns whether that queued SQL for analysis, which
 * these runs then wait for, and which reports to the last of them.
 */
export async function writeChanges(
  tx: Transaction,
  plan: Plan,
  runIds: number[],
): Promise<boolean> {
  const revision = await nextRevision(tx);
  const candidates = await findCandidates(tx, plan);
  await markSeen(tx, plan, revision);
  let queued = await queueChangedSql(tx, plan, runIds);
  if (plan.changed.count + plan.removed.count > 0) {
    await writeObservations(tx, plan, revision);
    await writeHints(tx, plan);
    await writeEdges(tx, plan, revision);
  }
  await writeUsage(tx, plan);
  queued += await createResources(tx, plan, revision, runIds);
  const touched = await dropUnaltered(tx, candidates);
  queued += await mergeResources(tx, touched, revision, runIds);
  await followEdits(tx, revision, movedBy(plan, touched));
  return queued > 0;
}

/**
 * The resources on which edits may now bear in another way. An edit that hides a new edge is found from
 * its downstream end, so a new reader of a hub does not move the hub.
 */
function movedBy({ changed, opening, closing }: Plan, touched: Rows): Rows {
  const ids = sql`(
    SELECT id FROM ${touched} AS touched
    UNION SELECT resource_id FROM ${changed} AS changed WHERE is_lone
    UNION SELECT to_id FROM ${opening} AS opening
    UNION SELECT from_id FROM ${opening} AS opening WHERE kind = 'definition'
    UNION SELECT unnest(ARRAY[from_id, to_id]) FROM ${closing} AS closing WHERE kind = 'definition')`;
  const count = Math.max(touched.count, changed.count) + opening.count + closing.count;
  return Object.assign(ids, { count });
}

/**
 * The resources to merge: those whose claims change, and the unobserved ones whose references do.
 * One that is not `certain` to change is a placeholder that keeps its hints, and changes only if it
 * loses its last reference.
 */
function findCandidates(tx: Transaction, plan: Plan): Promise<Rows> {
  const { named, removed, outgoing, affectedStored, closing } = plan;
  const { deletedSourceId = null } = plan.retirement;
  return keepRows(
    tx,
    named.count + removed.count + (deletedSourceId ? 1 : 0),
    `${TOUCHED}, certain boolean`,
    sql`
      WITH outgoing AS (${outgoing}), referred (id, certain) AS (
        SELECT id, false FROM ${named} AS named WHERE NOT is_new
        UNION SELECT parent_id, false FROM outgoing JOIN observation USING (resource_id, scope_id)
        UNION (${hintedAt(plan)})
        UNION SELECT unnest(ARRAY[from_id, to_id]), false FROM ${closing} AS closing
        UNION SELECT resource_id, false FROM usage WHERE source_id = ${deletedSourceId}
      )
      SELECT id, uri, is_new, true AS certain FROM ${named} AS named WHERE is_new AND NOT is_lone
      UNION ALL
      SELECT id, uri, false, bool_or(certain) FROM (
        SELECT id, uri, true AS certain FROM resource WHERE id IN (${affectedStored})
        UNION ALL SELECT id, uri, certain OR retired_at IS NOT NULL
        FROM resource JOIN referred USING (id) WHERE NOT observed
      ) AS known
      GROUP BY id, uri`,
  );
}

/** The resources whose hints come or go, unless a hint that stays hides them. */
function hintedAt({ sentHints, named, changed, removed, outgoing }: Plan): Sql {
  const moving = sql`
    SELECT scope_id, resource_id, type, name, parent_id
    FROM (${plannedHints({ sentHints, named, changed })}) AS planned
    UNION SELECT stored.scope_id, stored.resource_id, type, name, parent_id
    FROM (${outgoing}) AS outgoing JOIN container_hint stored
      ON (declarer_id, stored.scope_id) = (outgoing.resource_id, outgoing.scope_id)`;
  const isChecked = changed.count + removed.count <= CHECKED_CLAIMS;
  const hinted = isChecked ? findUnhidden(HINTS, moving, outgoing) : moving;
  return sql`SELECT resource_id, true FROM (${hinted}) AS hinted`;
}

function plannedHints(plan: Pick<Plan, 'sentHints' | 'named' | 'changed'>): Sql {
  return sql`
    SELECT changed.resource_id AS declarer_id, scope_id, container.id AS resource_id, type, name,
           parent.id AS parent_id
    FROM ${plan.sentHints} AS sent
    JOIN ${plan.changed} AS changed USING (position)
    JOIN ${plan.named} AS container ON container.uri = sent.uri
    LEFT JOIN ${plan.named} AS parent ON parent.uri = parent_uri`;
}

/** Among very many candidates, merging a few for nothing is quicker than copying the rest. */
async function dropUnaltered(tx: Transaction, candidates: Rows): Promise<Rows> {
  if (candidates.count > CHECKED_CLAIMS) return candidates;
  const altered = sql`
    SELECT id, uri, is_new FROM ${candidates} AS it
    WHERE certain OR NOT (${isReferredTo(sql`it.id`)})`;
  return keepRows(tx, candidates.count, TOUCHED, altered);
}

async function writeObservations(tx: Transaction, plan: Plan, { at }: Revision): Promise<void> {
  await tx.execute(
    sql`DELETE FROM observation WHERE (resource_id, scope_id) IN (${plan.outgoing})`,
  );
  const written = await tx.execute(sql`
    INSERT INTO observation (resource_id, scope_id, hash, fingerprint, parent_id, seen_at, properties)
    SELECT resource_id, scope_id, hash, fingerprint, parent_id, ${at}, properties FROM ${plan.changed} AS changed`);
  await refreshStatistics(tx, 'observation', written);
}

async function writeHints(tx: Transaction, plan: Plan): Promise<void> {
  await tx.execute(
    sql`DELETE FROM container_hint WHERE (declarer_id, scope_id) IN (${plan.outgoing})`,
  );
  if (plan.sentHints.count === 0) return;
  const written = await tx.execute(sql`
    INSERT INTO container_hint (declarer_id, scope_id, resource_id, type, name, parent_id)
    ${plannedHints(plan)}`);
  await refreshStatistics(tx, 'container_hint', written);
}

async function writeEdges(tx: Transaction, plan: Plan, { number, at }: Revision): Promise<void> {
  const { opening, closing } = plan;
  if (closing.count > 0) {
    await tx.execute(sql`
      WITH hidden AS (
        DELETE FROM hidden_edge WHERE (declarer_id, scope_id, kind, from_id, to_id) IN (
          SELECT declarer_id, scope_id, kind, from_id, to_id FROM ${closing} AS it
          WHERE opened_revision IS NULL))
      UPDATE edge SET valid_to = ${at}, closed_revision = ${number}
      WHERE closed_revision IS NULL
        AND (declarer_id, scope_id, kind, from_id, to_id, opened_revision) IN (
          SELECT declarer_id, scope_id, kind, from_id, to_id, opened_revision FROM ${closing} AS it)`);
  }
  if (opening.count === 0) return;
  await tx.execute(sql`
    INSERT INTO edge (${EDGE_COLUMNS}, opened_revision, valid_from)
    SELECT ${EDGE_COLUMNS}, ${number}, ${at} FROM ${opening} AS opening ORDER BY declarer_id`);
  await refreshStatistics(tx, 'edge', opening.count);
}

async function writeUsage(tx: Transaction, { usage, retirement }: Plan): Promise<void> {
  if (retirement.deletedSourceId) {
    await tx.execute(sql`DELETE FROM usage WHERE source_id = ${retirement.deletedSourceId}`);
  }
  if (usage.count === 0) return;
  const written = await tx.execute(sql`
    INSERT INTO usage (resource_id, user_id, at, source_id, count)
    SELECT resource_id, user_id, at, source_id, count FROM ${usage} AS stated
    WHERE count IS DISTINCT FROM stored_count
    ON CONFLICT (resource_id, user_id, at, source_id) DO UPDATE SET count = excluded.count`);
  await refreshStatistics(tx, 'usage', written);
}

/** Below this, updating the rows is quicker than finding out whether that can be spared. */
const MANY_CLAIMS = 1_000;

/**
 * Records that the unchanged claims of a plan were seen again, and in what new text. For a scope that
 * was sent whole, as a snapshot or in effect, one row says so for all of them.
 */
async function markSeen(
  tx: Transaction,
  { sent, retirement }: Plan,
  { at }: Revision,
): Promise<void> {
  const snapshotted = retirement.unseenSince ? [] : retirement.scopeIds;
  const whole = await tx.query<{ id: number }>(sql`
    UPDATE scope SET snapshot_at = ${at}
    WHERE id = ANY(${snapshotted}::int[] || ARRAY(
      SELECT scope_id FROM (
        SELECT scope_id, count(*) AS resent FROM ${sent} AS sent
        WHERE hash IS NOT NULL AND stored_hash IS NOT NULL AND scope_id <> ALL(${snapshotted})
        GROUP BY scope_id HAVING count(*) >= ${MANY_CLAIMS}
      ) AS it
      WHERE NOT EXISTS (SELECT FROM observation WHERE scope_id = it.scope_id OFFSET resent)))
    RETURNING id`);
  await tx.execute(sql`
    UPDATE observation
    SET seen_at = ${at}, fingerprint = coalesce(sent.fingerprint, observation.fingerprint)
    FROM ${sent} AS sent
    WHERE (observation.resource_id, observation.scope_id) = (sent.resource_id, sent.scope_id)
      AND (sent.hash IS NULL OR sent.hash = stored_hash)
      AND (sent.fingerprint IS NOT NULL OR sent.scope_id <> ALL(${whole.map(({ id }) => id)}))`);
}
