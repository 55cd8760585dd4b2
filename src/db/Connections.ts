import { setTimeout } from 'node:timers/promises';
import {
  type Client,
  Pool,
  type PoolClient,
  type PoolConfig,
  type QueryConfig,
  type QueryResult,
} from 'pg';
import { UserError } from '../model/errors';
import { parametersOf } from '../util/postgresTls';
import { cancelStatement } from './cancelStatement';
import type { Deadline } from './Deadline';
import { readLocalSettings } from './localSettings';
import { ServerPool } from './ServerPool';
import type { EmbeddedPostgres } from './startEmbedded';
import { cancelled, DatabaseTrouble, unavailable } from './unavailable';

const PREPARE_MILLISECONDS = 30_000;
const CLOSE_MILLISECONDS = 2_000;

/** A broken connection, a shortage, a shutdown, an idle transaction cut off, a demoted primary. */
const LOSS_SQLSTATES = /^(08|53|57P|25P03|25006)/;
const CANCEL_SQLSTATES = /^(57014|55P03)/;

/** The pool, and the one place where losing the database or running out of time is noticed. */
export class Connections {
  readonly pool: Pool;
  /** The one that the URL names, as Prisma's URLs do. */
  readonly schema?: string;
  /** How many have been sent. */
  statements = 0;
  private readonly busy = new Set<PoolClient>();
  private readonly lost = new WeakSet<PoolClient>();
  private readonly localSettings = new WeakMap<PoolClient, string>();
  private readonly server?: ServerPool;

  constructor(
    config: PoolConfig,
    private readonly embedded?: EmbeddedPostgres,
  ) {
    this.server = embedded ? undefined : new ServerPool(config);
    // The embedded database's only connection is waited for however long it takes.
    this.pool = this.server?.pool ?? new Pool(config);
    this.schema = parametersOf(config.connectionString ?? '').get('schema') || undefined;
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

  /** Returns a connection for the caller to release. `use` does that by itself. */
  async connect(): Promise<PoolClient> {
    let client: PoolClient | undefined;
    try {
      client = await (this.server ?? this.pool).connect();
      if (this.server && !this.localSettings.has(client)) await this.prepare(client);
      return client;
    } catch (error) {
      client?.release(true);
      throw this.embedded?.failure.reason ?? unavailable(error);
    }
  }

  /** Sends a statement of a transaction. One that begins it also makes the local settings. */
  send(client: PoolClient, statement: QueryConfig): Promise<QueryResult> {
    this.statements++;
    // Postgres counts what comes before BEGIN in one message as a part of that transaction.
    const settings = /^\s*BEGIN\b/.test(statement.text) && this.localSettings.get(client);
    return client.query(settings ? { ...statement, text: settings + statement.text } : statement);
  }

  /** Sends a statement outside any transaction, or in its own if it needs local settings. */
  async sendAlone(client: PoolClient, statement: QueryConfig): Promise<QueryResult> {
    if (!this.localSettings.get(client)) return this.send(client, statement);
    try {
      await this.send(client, { text: 'BEGIN' });
      const result = await this.send(client, statement);
      await this.send(client, { text: 'COMMIT' });
      return result;
    } catch (error) {
      await this.send(client, { text: 'ROLLBACK' }).catch(() => {});
      throw error;
    }
  }

  /** Returns what to report for a statement's failure. */
  explain(error: unknown, client: PoolClient): unknown {
    if (this.embedded?.failure.aborted) return this.embedded.failure.reason;
    if (error instanceof DatabaseTrouble) return error;
    const { code = '' } = error as { code?: string };
    if (this.lost.has(client) || LOSS_SQLSTATES.test(code)) return unavailable(error);
    return CANCEL_SQLSTATES.test(code) ? cancelled(error) : error;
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
    const client = await this.connect();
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

  /** A pooler accepts a connection while Postgres is away, so this first statement may wait. */
  private async prepare(client: PoolClient): Promise<void> {
    this.busy.add(client);
    const giveUp = globalThis.setTimeout(() => this.cut(client), PREPARE_MILLISECONDS);
    try {
      this.localSettings.set(client, await readLocalSettings(client, this.schema));
    } finally {
      clearTimeout(giveUp);
      this.busy.delete(client);
    }
  }

  private cut(client: PoolClient): void {
    this.lost.add(client);
    (client as unknown as Client).connection.stream.destroy();
  }
}
