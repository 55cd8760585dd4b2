import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import { DEFAULT_SCOPE, type Problem } from '../../model/records';
import { toStorable } from '../../model/storableText';
import { stagedChecks } from '../apply/applyChecks';
import type { Retirement } from '../apply/planChanges';
import type { Ingest } from '../Ingest';
import { insertProblems } from './batchStatements';
import { landRun } from './landRun';
import {
  failingOnError,
  IDLE_LEASE,
  openRun,
  type OpenRun,
  type RunOpening,
  whileLeased,
} from './runState';
import { type IncomingRecords, stageRecords } from './stageRecords';
import type { UnreadLines } from './UnreadLines';

export type UploadOptions = RunOpening & RunEnding;

/** One whole run, from opening to report. Returns its id. */
export async function uploadRecords(
  ingest: Ingest,
  options: UploadOptions,
  records: IncomingRecords,
): Promise<number> {
  const { db } = ingest;
  const runId = await openRun(ingest, options);
  const unread = await failingOnError(db, runId, () =>
    whileLeased(db, runId, () => stageRecords(db, runId, records, { mayLeaveUnread: true })),
  );
  await finishRun(ingest, runId, options, unread);
  return runId;
}

/** Feeds an open run. A failure fails the run, which could otherwise land with a part missing. */
export async function addToRun(
  { db }: Ingest,
  runId: number,
  records: IncomingRecords,
): Promise<void> {
  await failingOnError(db, runId, () => stageRecords(db, runId, records));
  await db.execute(
    sql`UPDATE run SET leased_until = now() + ${IDLE_LEASE}::interval WHERE id = ${runId}`,
  );
}

interface RunEnding {
  /** Retire what the covered scopes hold and the run did not send again. */
  snapshot?: boolean;
  /** The scopes that a snapshot covers. Left out, the default scope and those in the upload. */
  scopes?: string[] | null;
  /** Land a snapshot that looks like an accident. */
  force?: boolean;
  /** What the uploader itself has to report. */
  warnings?: Pick<Problem, 'code' | 'message' | 'uri'>[] | null;
  /** Replaces the source's memory, if the run lands. */
  memory?: string | null;
}

/** Applies what has been staged for a run, whole or not at all. */
export function finishRun(
  ingest: Ingest,
  runId: number,
  ending: RunEnding,
  unread?: UnreadLines,
): Promise<void> {
  const { snapshot = false, scopes, force = false, memory } = ending;
  return landRun(ingest, runId, {
    guarded: snapshot && !force,
    async prepare(tx, run) {
      await unread?.recognize(tx);
      const warnings = [...(ending.warnings ?? [])];
      const heldBack = snapshot && !force && (await hasUnreadableLines(tx, runId));
      if (heldBack) warnings.push(NOTHING_RETIRED);
      const problems = warnings.map((it): Problem => ({ ...it, severity: 'WARNING' }));
      if (problems.length > 0) {
        await tx.execute(insertProblems(sql`SELECT ${runId}::int, 0`, problems));
      }
      return snapshot && !heldBack ? snapshotRetirement(tx, run, scopes) : { scopeIds: [] };
    },
    async landed(tx, { sourceId }) {
      if (typeof memory !== 'string') return;
      await tx.execute(sql`
        INSERT INTO source_memory (source_id, text) VALUES (${sourceId}, ${toStorable(memory)})
        ON CONFLICT (source_id) DO UPDATE SET text = excluded.text`);
    },
  });
}

const NOTHING_RETIRED = {
  code: 'NOTHING_RETIRED',
  message:
    'The snapshot retired nothing, since a line that is not JSON may describe a resource that ' +
    'still exists. Mend the line, or use force (--force).',
};

async function hasUnreadableLines(tx: Transaction, runId: number): Promise<boolean> {
  const rows = await tx.query(
    sql`SELECT FROM run_problem WHERE run_id = ${runId} AND code = 'INVALID_JSON' LIMIT 1`,
  );
  return rows.length > 0;
}

async function snapshotRetirement(
  tx: Transaction,
  run: OpenRun,
  scopes: RunEnding['scopes'],
): Promise<Retirement> {
  const covered = scopes
    ? sql`name = ANY(${scopes.map(toStorable)})`
    : sql`name = ${DEFAULT_SCOPE}
          OR id IN (SELECT DISTINCT unnest(scope_ids || line_scope_ids) FROM staged_batch WHERE run_id = ${run.id})
          OR id IN (SELECT scope_id FROM ${stagedChecks(run.id)} AS sent)`;
  const rows = await tx.query<{ id: number }>(sql`
    SELECT id FROM scope WHERE source_id = ${run.sourceId} AND origin = 'declared' AND (${covered})`);
  return { scopeIds: rows.map(({ id }) => id) };
}
