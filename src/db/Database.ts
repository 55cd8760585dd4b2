import { PrismaPg } from '@prisma/adapter-pg';
import { Mutex } from 'async-mutex';
import { Pool, type PoolClient, type PoolConfig } from 'pg';
import { PrismaClient } from './generated/client';
import { raw, sql, type Sql } from './sql';

export interface Queryable {
  query<Row>(statement: Sql): Promise<Row[]>;
}

export interface Transaction extends Queryable {
  /** Answers the number of rows that the statement wrote. */
  execute(statement: Sql): Promise<number>;
}

/** Any number would do, as long as no other program on the database locks it. */
const WRITE_LOCK = 4_845_232_837;

/**
 * One pool, shared by the Prisma client and plain SQL. No session state outlives a transaction, so
 * a transaction pooler may stand in between. The embedded database has a single connection: inside
 * a transaction, use only that transaction.
 */
export class Database implements Transaction {
  readonly prisma: PrismaClient;
  /** Statements sent so far, those of the Prisma client aside. */
  statements = 0;
  private readonly pool: Pool;
  private readonly writers = new Mutex();

  constructor(
    config: PoolConfig,
    readonly embedded?: { stop(): Promise<void> },
  ) {
    this.pool = new Pool(config);
    // A lost connection also fails the statement that uses it, and is reported there.
    this.pool.on('error', () => {});
    this.pool.on('connect', (client) => client.on('error', () => {}));
    this.prisma = new PrismaClient({ adapter: new PrismaPg(this.pool) });
  }

  query<Row>(statement: Sql): Promise<Row[]> {
    return this.on(this.pool).query(statement);
  }

  execute(statement: Sql): Promise<number> {
    return this.on(this.pool).execute(statement);
  }

  /** `begin` may go on to make local settings, which saves a round trip. */
  async transaction<Result>(
    work: (tx: Transaction) => Promise<Result>,
    begin: Sql = sql`BEGIN`,
  ): Promise<Result> {
    const client = await this.pool.connect();
    const tx = this.on(client);
    let broken = false;
    try {
      await tx.execute(begin);
      const result = await work(tx);
      await tx.execute(sql`COMMIT`);
      return result;
    } catch (error) {
      await tx.execute(sql`ROLLBACK`).catch(() => (broken = true));
      throw error;
    } finally {
      client.release(broken);
    }
  }

  /**
   * A transaction under the one lock that every change to the graph holds. Writers of this process
   * queue without a connection, so that they cannot starve readers of the pool.
   */
  write<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    const begin = raw(`BEGIN; SELECT pg_advisory_xact_lock(${WRITE_LOCK})`);
    return this.writers.runExclusive(() => this.transaction(work, begin));
  }

  async close(): Promise<void> {
    await this.prisma.$disconnect();
    await this.pool.end();
    await this.embedded?.stop();
  }

  private on(client: Pool | PoolClient): Transaction {
    const send = ({ text, values }: Sql): Promise<{ rows: unknown[]; rowCount: number | null }> => {
      this.statements++;
      return client.query(text, values);
    };
    return {
      query: async <Row>(statement: Sql) => (await send(statement)).rows as Row[],
      execute: async (statement) => (await send(statement)).rowCount ?? 0,
    };
  }
}
