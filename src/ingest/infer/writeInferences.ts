import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import type { Problem } from '../../model/records';
import { planChanges } from '../apply/planChanges';
import { refreshStatistics } from '../apply/refreshStatistics';
import { edgeChanges } from '../apply/reportChanges';
import { writeChanges } from '../apply/writeChanges';
import { ensureScopes } from '../runs/ensureScopes';
import { insertBatch } from '../runs/insertBatch';
import { insertProblems } from '../runs/insertProblems';
import type { Inference } from './inferClaims';
import type { View } from './View';

/** Batches under this id live only inside the transaction that stages them. */
const NO_RUN = 0;

/** Stores each view's inference as a snapshot of a scope of its own, through the ordinary plan. */
export async function writeInferences(
  tx: Transaction,
  inferences: Map<View, Inference>,
): Promise<void> {
  const views = [...inferences.keys()];
  const scopeIds = await ensureScopes(
    tx,
    views.map(({ sourceId, scopeName, resourceId }) => ({
      sourceId,
      origin: 'inferred',
      name: scopeName,
      ownerId: resourceId,
    })),
  );
  await refreshStatistics(tx, 'scope', views.length);
  const claims = [...inferences.values()]
    .flatMap(({ claims }, index) => claims.map((claim) => ({ claim, scopeId: scopeIds[index] })))
    .map((it, position) => ({ ...it, position, uri: it.claim.uri }));
  await tx.execute(insertBatch(sql`SELECT ${NO_RUN}::int, 0`, claims));

  const runIds = [...new Set(views.flatMap(({ runId }) => runId ?? []))].sort((a, b) => a - b);
  await planChanges(tx, NO_RUN, { scopeIds });
  for (const runId of runIds) {
    const isOwn = (view: View): boolean => view.runId === runId;
    await reportInferred(
      tx,
      runId,
      scopeIds.filter((_, index) => isOwn(views[index])),
    );
    await reportProblems(
      tx,
      runId,
      [...inferences].filter(([view]) => isOwn(view)),
    );
  }
  await writeChanges(tx, { scopeIds }, runIds.at(-1) ?? null);
  // Last, since writing queues the readers of changed columns, and these have been solved together.
  await tx.execute(sql`
    DELETE FROM pending_analysis WHERE (resource_id, scope_id) IN (
      SELECT * FROM unnest(${views.map((it) => it.resourceId)}::int[],
                           ${views.map((it) => it.scopeId)}::int[]))`);
}

/** Adds to a run's changes the columns and edges that its own source gains and loses. */
async function reportInferred(tx: Transaction, runId: number, scopeIds: number[]): Promise<void> {
  const own = sql`
    scope_id IN (SELECT scope.id FROM scope JOIN run USING (source_id)
                 WHERE run.id = ${runId} AND scope.id = ANY(${scopeIds}))`;
  await tx.execute(sql`
    INSERT INTO run_change (run_id, position, change, edge_kind, resource_id, to_id, detail)
    SELECT ${runId}, row_number() OVER ()
             + (SELECT coalesce(max(position), 0) FROM run_change WHERE run_id = ${runId}), *
    FROM (
      SELECT 'ADDED'::change, NULL::edge_kind, resource_id, NULL::int, NULL::jsonb
      FROM changed WHERE ${own} AND NOT replaces AND parent_id IS NOT NULL
      UNION ALL
      SELECT 'REMOVED', NULL, resource_id, NULL, '{"previousType": "column"}'
      FROM removed JOIN resource ON id = resource_id
      WHERE ${own} AND properties @> '{"inferred": true}'
      UNION ALL (${edgeChanges(own)})
    ) AS change`);
}

/** As warnings, since the observations have landed. They replace those of an earlier round. */
async function reportProblems(
  tx: Transaction,
  runId: number,
  inferences: [View, Inference][],
): Promise<void> {
  await tx.execute(sql`
    DELETE FROM run_problem WHERE run_id = ${runId} AND starts_with(code, 'SQL_')
      AND uri = ANY(${inferences.map(([view]) => view.uri)})`);
  const problems = inferences.flatMap(([{ uri, position }, { problems }]) =>
    problems.map(({ code, message }): Problem => ({
      severity: 'WARNING',
      code,
      message: `In raw_code: ${message}`,
      index: position ?? undefined,
      uri,
    })),
  );
  await tx.execute(insertProblems(sql`SELECT ${runId}::int, 0`, problems));
}
