import { setTimeout } from 'node:timers/promises';
import {
  Client,
  type ClientConfig,
  Pool,
  type PoolClient,
  type PoolConfig,
  type QueryConfig,
  type QueryResult,
} from 'pg';
import { UserError } from '../model/errors';
import { cancelStatement } from './cancelStatement';
import type { Deadline } from './Deadline';
import { unavailable } from './unavailable';

const CONNECT_MILLISECONDS = 5_000;
/** For a free connection. The embedded database's only one is waited for however long it takes. */
const WAIT_MILLISECONDS = 30_000;
const CLOSE_MILLISECONDS = 2_000;

/** A broken connection, a shortage, a shutdown, an idle transaction cut off, a demoted primary. */
const LOSS_SQLSTATES = /^(08|53|57P|25P03|25006)/;

/** The pool, and the one place where losing the database or running out of time is noticed. */
export class Connections {
  readonly pool: Pool;
  /** How many have been sent. */
  statements = 0;
  private readonly busy = new Set<PoolClient>();
  private readonly lost = new WeakSet<PoolClient>();

  constructor(
    config: PoolConfig,
    private readonly embedded: boolean,
  ) {
    const patience = { Client: ImpatientClient, connectionTimeoutMillis: WAIT_MILLISECONDS };
    this.pool = new Pool(embedded ? config : { ...config, ...patience });
    // A lost connection also fails the statement that uses it, and is reported there.
    this.pool.on('error', () => {});
    this.pool.on('connect', (client) => client.on('error', () => this.lost.add(client)));
  }

  /** Lends a connection. With a deadline, the work is interrupted when that passes. */
  use<Result>(work: (client: PoolClient) => Promise<Result>, deadline?: Deadline): Promise<Result> {
    if (!deadline) return this.lend(work);
    let working: PoolClient | undefined;
    const lent = this.lend(async (client) => {
      try {
        return await work((working = client));
      } finally {
        working = undefined;
      }
    }, deadline);
    return deadline.race(lent, () => working && this.interrupt(working));
  }

  send(client: PoolClient, statement: QueryConfig): Promise<QueryResult> {
    this.statements++;
    return client.query(statement);
  }

  /** Returns what to report for a statement's failure. */
  explain(error: unknown, client: PoolClient): unknown {
    const { code = '' } = error as { code?: string };
    return this.lost.has(client) || LOSS_SQLSTATES.test(code) ? unavailable(error) : error;
  }

  /** The embedded database cannot be interrupted: its statement runs on, with nobody waiting. */
  interrupt(client: PoolClient): void {
    if (this.embedded) return;
    // Never to be reused, since the cancellation could arrive late and hit another statement.
    this.lost.add(client);
    void cancelStatement(client as unknown as Client).then(() => this.cut(client));
  }

  /** Gives work in hand a moment to end, then cuts it off. Postgres rolls it back. */
  async close(): Promise<void> {
    const giveUpAt = performance.now() + CLOSE_MILLISECONDS;
    do await setTimeout(10);
    while (this.busy.size > 0 && performance.now() < giveUpAt);
    const ended = this.pool.end();
    for (const client of this.busy) this.cut(client);
    await ended;
  }

  private async lend<Result>(
    work: (client: PoolClient) => Promise<Result>,
    deadline?: Deadline,
  ): Promise<Result> {
    deadline?.check();
    const client = await this.pool.connect().catch((error) => Promise.reject(unavailable(error)));
    if (deadline?.passed) {
      client.release();
      deadline.check();
    }
    this.busy.add(client);
    let suspect = false;
    try {
      return await work(client);
    } catch (error) {
      suspect = !(error instanceof UserError);
      throw this.explain(error, client);
    } finally {
      this.busy.delete(client);
      client.release(suspect || this.lost.has(client));
    }
  }

  private cut(client: PoolClient): void {
    this.lost.add(client);
    (client as unknown as Client).connection.stream.destroy();
  }
}

/** Gives up on a silent host sooner than the pool gives up waiting, and notices one that vanishes. */
class ImpatientClient extends Client {
  constructor(config?: ClientConfig) {
    super({
      ...config,
      connectionTimeoutMillis: CONNECT_MILLISECONDS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MILLISECONDS,
    });
  }
}
