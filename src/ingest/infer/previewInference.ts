import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import type { SqlAnalyzer } from '../../sql/SqlAnalyzer';
import type { Coverage } from '../apply/planChanges';
import { writeChanges } from '../apply/writeChanges';
import { inferRound, type Writable } from './inferRound';
import { CHANGED_SQL } from './queueAnalysis';

/**
 * For a dry run that changes SQL: carries the plan and its inference out, takes it all back, and
 * keeps only what inference added to the report. So a column that a view loses is reported too.
 */
export async function previewInference(
  tx: Transaction,
  analyzer: SqlAnalyzer,
  coverage: Coverage,
  runId: number,
): Promise<void> {
  if ((await tx.query(sql`${CHANGED_SQL} LIMIT 1`)).length === 0) return;
  const [known] = await tx.query<{ id: number; position: number }>(sql`
    SELECT (SELECT coalesce(max(id), 0) FROM resource) AS id, coalesce(max(position), 0) AS position
    FROM run_change WHERE run_id = ${runId}`);

  // The transaction stands idle while SQL is analysed, for longer than a write's otherwise may.
  await tx.execute(sql`SAVEPOINT preview; SET LOCAL idle_in_transaction_session_timeout = '10min'`);
  await writeChanges(tx, coverage, runId);
  const inside: Writable = {
    query: tx.query,
    write: (work) => tx.execute(sql`DISCARD TEMP`).then(() => work(tx)),
  };
  while (await inferRound(inside, analyzer));
  // An id above the known ones is taken back too, so its URI is kept instead.
  const [{ changes, problems }] = await tx.query<{ changes: string; problems: string }>(sql`
    SELECT (
      SELECT json_agg(it)::text FROM (
        SELECT run_id, position, change, edge_kind,
               CASE WHEN resource_id <= ${known.id} THEN resource_id END AS resource_id,
               CASE WHEN to_id <= ${known.id} THEN to_id END AS to_id,
               coalesce(detail, '{}') || jsonb_strip_nulls(jsonb_build_object(
                 'uri', (SELECT uri FROM resource WHERE id = resource_id),
                 'toUri', (SELECT uri FROM resource WHERE id = to_id))) AS detail
        FROM run_change WHERE run_id = ${runId} AND position > ${known.position}) AS it
    ) AS changes, (
      SELECT json_agg(it)::text FROM run_problem it
      WHERE run_id = ${runId} AND starts_with(code, 'SQL_')
    ) AS problems`);
  await tx.execute(sql`ROLLBACK TO SAVEPOINT preview`);

  await tx.execute(sql`
    INSERT INTO run_change SELECT * FROM json_populate_recordset(NULL::run_change, ${changes})`);
  await tx.execute(sql`
    INSERT INTO run_problem SELECT * FROM json_populate_recordset(NULL::run_problem, ${problems})
    ON CONFLICT DO NOTHING`);
}
