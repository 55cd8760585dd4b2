import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { queueChangedSql } from '../infer/queueAnalysis';
import { createTemp } from './createTemp';
import { markSeen } from './markSeen';
import { mergeResources } from './mergeResources';
import { nextRevision, type Revision } from './nextRevision';
import { type Coverage, OUTGOING } from './planChanges';
import { refreshStatistics } from './refreshStatistics';

/** Carries out a plan as the next revision. Analysis that it calls for reports to the run. */
export async function writeChanges(
  tx: Transaction,
  coverage: Coverage,
  runId: number | null,
): Promise<void> {
  const revision = await nextRevision(tx);
  const touched = await findTouched(tx, coverage);
  await markSeen(tx, coverage, revision);
  await queueChangedSql(tx, runId);
  await writeObservations(tx, revision);
  await writeHints(tx);
  await writeEdges(tx, revision);
  await writeUsage(tx, coverage);
  if (touched > 0) await mergeResources(tx, revision, runId);
}

/** The table `touched`: resources whose claims change, and unobserved ones whose references do. */
function findTouched(tx: Transaction, { deletedSourceId }: Coverage): Promise<number> {
  return createTemp(
    tx,
    'touched',
    sql`
      WITH outgoing AS (${OUTGOING}), referred (id) AS (
        SELECT id FROM named WHERE NOT is_new
        UNION SELECT parent_id FROM outgoing JOIN observation USING (resource_id, scope_id)
        UNION SELECT hint.resource_id FROM outgoing JOIN container_hint hint
                ON (hint.declarer_id, hint.scope_id) = (outgoing.resource_id, outgoing.scope_id)
        UNION SELECT from_id FROM closing
        UNION SELECT to_id FROM closing
        UNION SELECT resource_id FROM usage WHERE source_id = ${deletedSourceId ?? null}
      )
      SELECT id, uri, is_new FROM named WHERE is_new
      UNION ALL (
        SELECT id, uri, false FROM resource
        WHERE id IN (SELECT resource_id FROM changed UNION ALL SELECT resource_id FROM removed)
        UNION SELECT id, uri, false FROM resource JOIN referred USING (id) WHERE NOT observed
      )`,
  );
}

async function writeObservations(tx: Transaction, { at }: Revision): Promise<void> {
  await tx.execute(sql`DELETE FROM observation WHERE (resource_id, scope_id) IN (${OUTGOING})`);
  const written = await tx.execute(sql`
    INSERT INTO observation (resource_id, scope_id, hash, parent_id, seen_at, properties)
    SELECT resource_id, scope_id, hash, parent_id, ${at}, properties FROM changed
    ORDER BY resource_id`);
  await refreshStatistics(tx, 'observation', written);
}

async function writeHints(tx: Transaction): Promise<void> {
  await tx.execute(sql`DELETE FROM container_hint WHERE (declarer_id, scope_id) IN (${OUTGOING})`);
  const written = await tx.execute(sql`
    INSERT INTO container_hint (declarer_id, scope_id, resource_id, type, name, parent_id)
    SELECT changed.resource_id, scope_id, container.id, type, name, parent.id
    FROM sent_hint
    JOIN changed USING (position)
    JOIN named container USING (uri)
    LEFT JOIN named parent ON parent.uri = parent_uri`);
  await refreshStatistics(tx, 'container_hint', written);
}

async function writeEdges(tx: Transaction, { number, at }: Revision): Promise<void> {
  await tx.execute(sql`
    UPDATE edge SET valid_to = ${at}, closed_revision = ${number}
    WHERE (declarer_id, scope_id, kind, from_id, to_id, opened_revision)
      IN (SELECT declarer_id, scope_id, kind, from_id, to_id, opened_revision FROM closing)`);
  const written = await tx.execute(sql`
    INSERT INTO edge
      (declarer_id, scope_id, kind, from_id, to_id, role, clauses, opened_revision, valid_from)
    SELECT declarer_id, scope_id, kind, from_id, to_id, role, clauses, ${number}, ${at}
    FROM opening ORDER BY declarer_id`);
  await refreshStatistics(tx, 'edge', written);
}

async function writeUsage(tx: Transaction, { deletedSourceId }: Coverage): Promise<void> {
  if (deletedSourceId)
    await tx.execute(sql`DELETE FROM usage WHERE source_id = ${deletedSourceId}`);
  const written = await tx.execute(sql`
    INSERT INTO usage (resource_id, user_id, at, source_id, count)
    SELECT resource_id, user_id, at, source_id, count FROM stated_usage
    WHERE count IS DISTINCT FROM stored_count
    ON CONFLICT (resource_id, user_id, at, source_id) DO UPDATE SET count = excluded.count`);
  await refreshStatistics(tx, 'usage', written);
}
