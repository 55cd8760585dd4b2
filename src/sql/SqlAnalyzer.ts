import { availableParallelism } from 'node:os';
import path from 'node:path';
import { Piscina } from 'piscina';
import type { Script } from './analyzeScript';
import { parseDialect } from './dialects';
import { sqlLimits } from './limits';
import { type FaultCode, SqlFault } from './SqlFault';
import type { SqlRequest, SqlStatement } from './types';
import { toProblem, unanalyzed } from './unanalyzed';
import type { Task } from './worker';

export interface SqlAnalyzerOptions {
  /** The most worker threads to run at once. */
  workers?: number;
  /** For one statement, in milliseconds. */
  timeLimit?: number;
}

interface Failure {
  position: number;
  code: FaultCode;
  cause: string;
}

/** Analyses SQL in worker threads, which start when needed and end when idle. */
export class SqlAnalyzer {
  private pool?: Piscina<Task, SqlStatement[]>;
  private readonly workers: number;
  private readonly timeLimit: number;

  constructor({ workers, timeLimit }: SqlAnalyzerOptions = {}) {
    this.workers = workers ?? Math.min(4, Math.max(1, availableParallelism() - 1));
    this.timeLimit = timeLimit ?? sqlLimits.milliseconds;
  }

  /** Bad SQL is reported in the result. Only an unknown dialect is refused. */
  async analyze(request: SqlRequest): Promise<SqlStatement[]> {
    const dialect = parseDialect(request.dialect);
    // A statement that hangs or crashes takes its thread along, and with it what the script had
    // defined so far. So the script is run again, without that statement.
    const failures = new Map<number, Failure>();
    for (;;) {
      const outcome = await this.attempt({ ...request, dialect, failures });
      if (Array.isArray(outcome)) return outcome;
      if (failures.has(outcome.position) || failures.size >= sqlLimits.restarts) {
        const fault = new SqlFault(
          outcome.code,
          `the script was given up at its statement ${outcome.position + 1}: ${outcome.cause}`,
          0,
        );
        return [unanalyzed(1, toProblem(fault, { line: 1, column: 1 }))];
      }
      failures.set(outcome.position, outcome);
    }
  }

  /** Work under way is rejected. A later call to `analyze` starts new workers. */
  async close(): Promise<void> {
    const { pool } = this;
    this.pool = undefined;
    await pool?.destroy();
  }

  private async attempt(script: Script): Promise<SqlStatement[] | Failure> {
    const pool = (this.pool ??= this.startPool());
    const progress = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
    const timeout = new AbortController();
    const watchdog = this.watch(progress, timeout);
    try {
      return await pool.run({ script, progress }, { signal: timeout.signal });
    } catch (error) {
      const position = Atomics.load(progress, 0);
      if (position < 0 || pool !== this.pool) throw error;
      return timeout.signal.aborted
        ? { position, code: 'SQL_TIMEOUT', cause: `the statement took over ${this.timeLimit} ms` }
        : {
            position,
            code: 'SQL_CRASH',
            cause: 'the statement crashed the parser or ran it out of memory',
          };
    } finally {
      clearInterval(watchdog);
    }
  }

  /** Aborts once the same statement has been at hand for the time limit. Waiting does not count. */
  private watch(progress: Int32Array, timeout: AbortController): NodeJS.Timeout {
    let position = -1;
    let since = 0;
    return setInterval(() => {
      const current = Atomics.load(progress, 0);
      if (current !== position) [position, since] = [current, performance.now()];
      else if (position >= 0 && performance.now() - since >= this.timeLimit) timeout.abort();
    }, this.timeLimit / 10);
  }

  private startPool(): Piscina<Task, SqlStatement[]> {
    const pool = new Piscina<Task, SqlStatement[]>({
      // From the sources too, a thread runs the built script.
      filename: path.resolve(__dirname, '../../dist/sql/worker.js'),
      minThreads: 0,
      maxThreads: this.workers,
      idleTimeout: 20_000,
      resourceLimits: { stackSizeMb: 64, maxOldGenerationSizeMb: 1024 },
    });
    // A thread that fails between tasks is replaced, and must not end the process.
    return pool.on('error', () => {});
  }
}
