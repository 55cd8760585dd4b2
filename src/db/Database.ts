import { Mutex } from 'async-mutex';
import type { PoolClient, PoolConfig } from 'pg';
import { Connections } from './Connections';
import { createPrisma, PrismaClients } from './createPrisma';
import { Deadline } from './Deadline';
import type { PrismaClient } from './generated/client';
import { ReaderPlaces } from './ReaderPlaces';
import { type Readers, Snapshot, type SnapshotOptions } from './Snapshot';
import { empty, raw, sql, type Sql } from './sql';
import type { EmbeddedPostgres } from './startEmbedded';
import { unavailable } from './unavailable';

export interface Queryable {
  query<Row>(statement: Sql): Promise<Row[]>;
}

export interface Transaction extends Queryable {
  /** Returns the number of rows that the statement wrote. */
  execute(statement: Sql): Promise<number>;
}

/** Any number would do, as long as no other program on the database locks it. */
const WRITE_LOCK = 4_845_232_837;

/**
 * Has Postgres end a transaction whose server has frozen or died, which would otherwise keep its
 * locks. A Postgres on Windows cannot check the connection, and refuses that setting.
 */
const END_IF_ABANDONED = sql`
  SET LOCAL idle_in_transaction_session_timeout = '20s';
  DO $$ BEGIN
    SET LOCAL client_connection_check_interval = '1s';
  EXCEPTION WHEN invalid_parameter_value THEN NULL;
  END $$;`;

/** A look-up, as all of the Prisma client's statements are, that takes this long has no database. */
const LOOK_UP_SECONDS = 30;

/** Reads may hold this part of the pool. The rest is for uploads, events, keys and health checks. */
const READERS_SHARE = 0.7;
const EMBEDDED_READERS = 7;

/**
 * One pool, shared by the Prisma client and plain SQL. No session state outlives a transaction, so
 * a transaction pooler may stand in between. The embedded database has a single connection: inside
 * a transaction, use only that transaction.
 */
export class Database implements Transaction {
  readonly prisma: PrismaClient;
  private readonly connections: Connections;
  private readonly readers: Readers;
  private readonly writers = new Mutex();

  constructor(
    config: PoolConfig,
    readonly embedded?: EmbeddedPostgres,
  ) {
    const connections = (this.connections = new Connections(config, embedded));
    this.prisma = createPrisma(
      (it) => this.briefly((client) => connections.sendAlone(client, it), LOOK_UP_SECONDS),
      connections,
    );
    const { max } = connections.pool.options;
    this.readers = {
      connections,
      places: embedded
        ? new ReaderPlaces(EMBEDDED_READERS)
        : new ReaderPlaces(Math.floor(max * READERS_SHARE), max - 1),
      prismaClients: new PrismaClients(),
      embedded: embedded !== undefined,
    };
  }

  /** The one that the URL names with `?schema=`. */
  get schema(): string | undefined {
    return this.connections.schema;
  }

  /** How many have been sent so far. */
  get statements(): number {
    return this.connections.statements;
  }

  /** The caller closes it. On the embedded database, it must do so before it writes. */
  snapshot(deadline: Deadline, options: SnapshotOptions = {}): Snapshot {
    return new Snapshot(this.readers, deadline, options);
  }

  /** Throws unless the database answers. The embedded one may be busy, so it only has to be alive. */
  async checkHealth(seconds: number): Promise<void> {
    if (this.embedded) this.embedded.failure.throwIfAborted();
    else await this.lookUp(sql`SELECT 1`, seconds);
  }

  query<Row>(statement: Sql): Promise<Row[]> {
    return this.connections.use((client) => this.on(client, 'sendAlone').query(statement));
  }

  /** For a small statement, which must not hang on a Postgres server that has gone silent. */
  lookUp<Row>(statement: Sql, seconds = LOOK_UP_SECONDS): Promise<Row[]> {
    return this.briefly((client) => this.on(client, 'sendAlone').query(statement), seconds);
  }

  execute(statement: Sql): Promise<number> {
    return this.connections.use((client) => this.on(client, 'sendAlone').execute(statement));
  }

  /**
   * For a recursive statement, or one whose cost a user's filter decides. The planner's guesses for
   * those are high enough to set off JIT compilation, which takes longer than they do.
   */
  heavyQuery<Row>(statement: Sql): Promise<Row[]> {
    const begin = sql`BEGIN READ ONLY; SET LOCAL jit = off; SET LOCAL work_mem = '64MB'`;
    return this.transaction((tx) => tx.query<Row>(statement), begin);
  }

  /** `begin` may go on to make local settings, which saves a round trip. */
  transaction<Result>(
    work: (tx: Transaction) => Promise<Result>,
    begin: Sql = sql`BEGIN`,
  ): Promise<Result> {
    return this.connections.use(async (client) => {
      const tx = this.on(client, 'send');
      try {
        await tx.execute(begin);
        const result = await work(tx);
        await tx.execute(sql`COMMIT`);
        return result;
      } catch (error) {
        await tx.execute(sql`ROLLBACK`).catch(() => {});
        throw error;
      }
    });
  }

  /**
   * A transaction under the one lock that every change to the graph holds. Writers of this process
   * queue without a connection, so that they cannot starve readers of the pool. On the embedded
   * database it also waits until no snapshot is open.
   */
  write<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    const write = (): Promise<Result> => this.transaction(work, this.beginLocked(WRITE_LOCK));
    return this.writers.runExclusive(() =>
      this.embedded ? this.readers.places.alone(write) : write(),
    );
  }

  /** Begins a transaction that holds an advisory lock for no longer than this process lives. */
  beginLocked(lock: number, settings: Sql = empty): Sql {
    const safeguards = this.embedded ? empty : END_IF_ABANDONED;
    return sql`BEGIN; SET LOCAL jit = off; ${settings} ${safeguards} SELECT pg_advisory_xact_lock(${raw(String(lock))})`;
  }

  async close(): Promise<void> {
    await this.connections.close();
    await this.prisma.$disconnect();
    await this.embedded?.stop();
  }

  /** The embedded database is only ever busy, never gone, so it is waited for. */
  private briefly<Result>(
    work: (client: PoolClient) => Promise<Result>,
    seconds: number,
  ): Promise<Result> {
    const deadline = this.embedded ? undefined : new Deadline(seconds);
    return this.connections.use(work, deadline).catch((error) => {
      throw deadline?.passed ? unavailable(new Error(`no answer in ${seconds} s`)) : error;
    });
  }

  private on(client: PoolClient, how: 'send' | 'sendAlone'): Transaction {
    const send = ({ text, values }: Sql): Promise<{ rows: unknown[]; rowCount: number | null }> =>
      this.connections[how](client, { text, values });
    return {
      query: async <Row>(statement: Sql) => (await send(statement)).rows as Row[],
      execute: async (statement) => (await send(statement)).rowCount ?? 0,
    };
  }
}
