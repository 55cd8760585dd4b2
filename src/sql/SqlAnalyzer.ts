import { addAbortListener } from 'node:events';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { Semaphore } from 'async-mutex';
import { Piscina } from 'piscina';
import { UserError } from '../model/errors';
import type { Script } from './analyzeScript';
import { parseDialect } from './dialects';
import { sqlLimits } from './limits';
import { type FaultCode, SqlFault } from './SqlFault';
import type { SqlRequest, SqlStatement } from './types';
import { toProblem, unanalyzed } from './unanalyzed';
import type { Task } from './worker';

export interface SqlAnalyzerOptions {
  /** The most worker threads that one caller uses at once. */
  workers?: number;
  /** For one statement, in milliseconds. */
  timeLimit?: number;
}

interface Failure {
  position: number;
  code: FaultCode;
  cause: string;
}

export type Analyze = (request: SqlRequest, signal?: AbortSignal) => Promise<SqlStatement[]>;

/**
 * Analyses SQL in worker threads, which start when needed and end when idle. A caller hands the pool
 * only `workers` scripts at a time, so callers take turns, and one with a long list or a slow script
 * leaves a thread for the others. Queries share one caller, and dry runs another. Together those two
 * hold `workers` + 1 threads at most, and the pool has one more, which is left for uploads.
 */
export class SqlAnalyzer {
  /** Like `analyze`, in the queue that all dry runs share. */
  readonly preview: Analyze;
  private pool?: Piscina<Task, SqlStatement[]>;
  private readonly workers: number;
  private readonly timeLimit: number;
  private readonly sharedCaller: Analyze;
  private closings = 0;

  constructor({ workers, timeLimit }: SqlAnalyzerOptions = {}) {
    this.workers = workers ?? Math.min(4, Math.max(1, availableParallelism() - 1));
    this.timeLimit = timeLimit ?? sqlLimits.milliseconds;
    const sharedThreads = new Semaphore(this.workers + 1);
    this.sharedCaller = this.newCaller(sharedThreads);
    this.preview = this.newCaller(sharedThreads);
  }

  /**
   * Bad SQL is reported in the result. Only an unknown dialect is refused. A signal drops or stops
   * the work, and rejects with its reason.
   */
  analyze(request: SqlRequest, signal?: AbortSignal): Promise<SqlStatement[]> {
    return this.sharedCaller(request, signal);
  }

  /** Returns an `analyze` with a queue of its own. Each of its scripts also takes one of `threads`. */
  newCaller(threads?: Semaphore): Analyze {
    const turns = new Semaphore(this.workers);
    return async (request, signal) => {
      signal?.throwIfAborted();
      const { closings } = this;
      const work = (): Promise<SqlStatement[]> => {
        if (closings !== this.closings) throw stopped();
        return this.analyzeNow(request, signal);
      };
      const analysis = turns.runExclusive(() => threads?.runExclusive(work) ?? work());
      if (!signal) return analysis;
      return new Promise((resolve, reject) => {
        const listener = addAbortListener(signal, () => reject(signal.reason));
        void analysis.then(resolve, reject).finally(() => listener[Symbol.dispose]());
      });
    };
  }

  /** Work under way is rejected. A later call to `analyze` starts new workers. */
  async close(): Promise<void> {
    const { pool } = this;
    this.pool = undefined;
    this.closings++;
    await pool?.destroy();
  }

  private async analyzeNow(request: SqlRequest, signal?: AbortSignal): Promise<SqlStatement[]> {
    const dialect = parseDialect(request.dialect);
    // A statement that hangs or crashes takes its thread along, and with it what the script had
    // defined so far. So the script is run again, without that statement.
    const failures = new Map<number, Failure>();
    for (;;) {
      const outcome = await this.attempt({ ...request, dialect, failures }, signal);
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

  private async attempt(script: Script, signal?: AbortSignal): Promise<SqlStatement[] | Failure> {
    signal?.throwIfAborted();
    const pool = (this.pool ??= this.startPool());
    const progress = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
    const timeout = new AbortController();
    const watchdog = this.watch(progress, timeout);
    try {
      const stop = signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal;
      return await pool.run({ script, progress }, { signal: stop });
    } catch (error) {
      signal?.throwIfAborted();
      if (pool !== this.pool) throw stopped();
      const position = Atomics.load(progress, 0);
      if (position < 0) throw error;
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
      maxThreads: this.workers + 2,
      idleTimeout: 20_000,
      resourceLimits: { stackSizeMb: 64, maxOldGenerationSizeMb: 1024 },
    });
    // A thread that fails between tasks is replaced, and must not end the process.
    return pool.on('error', () => {});
  }
}

function stopped(): UserError {
  return new UserError('Headwater stopped before it had analysed the SQL.', 'UNAVAILABLE');
}
