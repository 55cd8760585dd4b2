import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import type { IncomingRecord, Problem } from '../../model/records';
import type { Coverage } from '../apply/planChanges';
import { ensureScopes } from '../runs/ensureScopes';
import { insertProblems } from '../runs/insertProblems';
import type { OpenRun } from '../runs/readOpenRun';
import { stageRecords } from '../runs/stageRecords';
import type { Fold, JobEvent } from './Fold';

const EVENTS_BETWEEN_MERGES = 50;
const HISTORIES_AT_ONCE = 200;

/**
 * Folds new events into their jobs' stored histories, and makes a run of the result.
 *
 * `stage` and `save` both run in the transaction that applies the run, under the write lock. So
 * a fold always starts from the last one that landed, however many servers there are, and the
 * histories and the graph change together or not at all.
 */
export class JobUpdate {
  /** By scope. Merged as they come, so that memory grows with the jobs and not with the events. */
  private readonly histories = new Map<string, unknown[]>();
  private readonly warnings = new Map<string, Problem>();
  private readonly errors: Problem[] = [];

  constructor(private readonly fold: Fold) {}

  add({ scope, history, warnings }: JobEvent): void {
    const all = [...(this.histories.get(scope) ?? []), history];
    this.histories.set(scope, all.length < EVENTS_BETWEEN_MERGES ? all : [this.fold.merge(all)]);
    this.warn(warnings);
  }

  /** Reports an event that could not be read. */
  skip(error: Omit<Problem, 'severity'>): void {
    this.errors.push({ ...error, severity: 'ERROR' });
  }

  /** Stages all that the jobs now claim, as a snapshot of their scopes. */
  async stage(tx: Transaction, { id, sourceId }: OpenRun): Promise<Coverage> {
    const scopes = [...this.histories.keys()];
    const stored = await tx.query<JobEvent>(sql`
      SELECT scope, history FROM job_history WHERE source_id = ${sourceId} AND scope = ANY(${scopes})`);
    for (const row of stored) this.add({ ...row, warnings: [] });
    await stageRecords(tx, id, this.records());

    const problems = [...this.errors, ...this.warnings.values()];
    if (problems.length > 0) {
      await tx.execute(insertProblems(sql`SELECT ${id}::int, 0`, problems));
      await tx.execute(sql`
        UPDATE run SET received = received + ${this.errors.length}, invalid = invalid + ${this.errors.length}
        WHERE id = ${id}`);
    }
    const keys = scopes.map((name) => ({ sourceId, origin: 'declared' as const, name }));
    return { scopeIds: await ensureScopes(tx, keys) };
  }

  async save(tx: Transaction, { sourceId }: OpenRun): Promise<void> {
    const rows = [...this.histories].map(([scope, [history]]) => ({ scope, history }));
    while (rows.length > 0) {
      await tx.execute(sql`
        INSERT INTO job_history (source_id, scope, history)
        SELECT ${sourceId}, scope, history
        FROM jsonb_to_recordset(${JSON.stringify(rows.splice(0, HISTORIES_AT_ONCE))}::jsonb)
          AS job (scope text, history jsonb)
        ON CONFLICT (source_id, scope) DO UPDATE SET history = excluded.history`);
    }
  }

  /** Leaves each job with its one merged history. */
  private *records(): Generator<IncomingRecord> {
    for (const [scope, parts] of this.histories) {
      const history = this.fold.merge(parts);
      this.histories.set(scope, [history]);
      const { records, warnings } = this.fold.observe(history);
      this.warn(warnings);
      for (const record of records) yield { value: { ...record, scope } };
    }
  }

  private warn(warnings: JobEvent['warnings']): void {
    for (const warning of warnings) {
      this.warnings.set(`${warning.uri} ${warning.message}`, { ...warning, severity: 'WARNING' });
    }
  }
}
