import type { Transaction } from '../../db/Database';
import { sql } from '../../db/sql';
import type { Place, Problem } from '../../model/records';
import { insertProblems } from '../runs/batchStatements';
import type { Warning } from './EventConnector';

const PROBLEMS_AT_ONCE = 5_000;

/** Adds problems to a run's report a batch at a time. Within a batch, a repeated warning is one. */
export class ProblemWriter {
  private readonly errors: Problem[] = [];
  private readonly warnings = new Map<string, Problem>();

  constructor(
    private readonly db: Transaction,
    private readonly runId: number,
  ) {}

  async error(error: Omit<Problem, 'severity'> & Place): Promise<void> {
    this.errors.push({ ...error, severity: 'ERROR' });
    await this.flushIfFull();
  }

  async warn(warnings: Warning[], place?: Place): Promise<void> {
    for (const warning of warnings) {
      const key = `${warning.uri} ${warning.message}`;
      if (this.warnings.has(key)) continue;
      this.warnings.set(key, { ...warning, ...place, severity: 'WARNING' });
      await this.flushIfFull();
    }
  }

  async flush(): Promise<void> {
    const problems = [...this.errors.splice(0), ...this.warnings.values()];
    this.warnings.clear();
    if (problems.length === 0) return;
    await this.db.execute(insertProblems(sql`SELECT ${this.runId}::int, 0`, problems));
  }

  private async flushIfFull(): Promise<void> {
    if (this.errors.length + this.warnings.size >= PROBLEMS_AT_ONCE) await this.flush();
  }
}
