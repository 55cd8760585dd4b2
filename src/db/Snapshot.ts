import { Mutex } from 'async-mutex';
import { type PoolClient, type QueryConfig, type QueryResult, types } from 'pg';
import { UserError } from '../model/errors';
import type { Connections } from './Connections';
import type { PrismaClients } from './createPrisma';
import type { Deadline } from './Deadline';
import type { PrismaClient } from './generated/client';
import type { ReaderPlaces } from './ReaderPlaces';
import type { Sql } from './sql';

/** The state of the graph that a snapshot sees. */
export interface Revision {
  number: number;
  at: Date;
  /** Changes whenever the database may have been put back. Numbers rise only within one. */
  epoch: string;
  historySince: Date | null;
  /** The oldest revision whose later changes to edges are all still stored. */
  catchUpFrom: number;
  /** Whether some SQL has landed whose inferred lineage has not. */
  analysesPending: boolean;
  /** Whether some OpenLineage events have been acknowledged but not applied. */
  eventsPending: boolean;
  /** Whether some SQL, or some events, kept failing and are no longer being tried. */
  analysesSetAside: boolean;
  eventsSetAside: boolean;
}

/** Is shown each value as it arrives, before it is parsed, and throws to refuse it. */
export type Meter = (text: string, isNested: boolean) => void;

/** What the snapshots of one database share. */
export interface Readers {
  connections: Connections;
  places: ReaderPlaces;
  prismaClients: PrismaClients;
  embedded: boolean;
}

export interface SnapshotOptions {
  meter?: Meter;
  /** It reads the result of a write, and may take the place that is kept for that. */
  isReport?: boolean;
}

type Send = (statement: QueryConfig) => Promise<QueryResult>;

const READ_REVISION = `
  SELECT number, at, history_since AS "historySince", catch_up_from AS "catchUpFrom",
         concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), pg_relation_filepath(tableoid))
           AS epoch,
         EXISTS (SELECT FROM pending_analysis WHERE set_aside_at IS NULL) AS "analysesPending",
         EXISTS (SELECT FROM pending_analysis WHERE set_aside_at IS NOT NULL) AS "analysesSetAside",
         EXISTS (SELECT FROM pending_event WHERE set_aside_at IS NOT NULL) AS "eventsSetAside",
         EXISTS (SELECT FROM pending_event WHERE set_aside_at IS NULL) AS "eventsPending"
  FROM revision`;

export const CLOSED = new UserError('The request has ended.', 'TIMEOUT');

/**
 * The database at one revision, for as many statements as a request needs. It opens at its first
 * use, sends one statement at a time, and ends when it is closed or its deadline passes.
 *
 * On a Postgres server it is a REPEATABLE READ transaction, and so takes one connection however
 * many fields the request has. The embedded database has a single connection, which a transaction
 * would keep from everyone else. There a snapshot only holds its place, and a write waits
 * until no place is held.
 */
export class Snapshot {
  private opening?: Promise<{ send: Send; revision: Revision }>;
  private readonly turns = new Mutex();
  private readonly prismaTurns = new Mutex();
  private readonly closing: Promise<void>;
  private isClosed = false;
  private signalClosing!: () => void;

  constructor(
    private readonly readers: Readers,
    private readonly deadline: Deadline,
    private readonly options: SnapshotOptions,
  ) {
    this.closing = new Promise((resolve) => (this.signalClosing = resolve));
  }

  get wasUsed(): boolean {
    return this.opening !== undefined;
  }

  async revision(): Promise<Revision> {
    return (await this.open()).revision;
  }

  async query<Row>({ text, values }: Sql): Promise<Row[]> {
    return (await this.send({ text, values })).rows;
  }

  /**
   * Lends `read` a Prisma client whose statements go through this snapshot. A client is large, so a
   * snapshot has one at a time, and none while it waits for its place.
   */
  async prisma<Result>(read: (client: PrismaClient) => Promise<Result>): Promise<Result> {
    await this.open();
    return this.prismaTurns.runExclusive(() =>
      this.isClosed ? this.refuse() : this.readers.prismaClients.lend((it) => this.send(it), read),
    );
  }

  /** Cancels the statement under way, if there is one. */
  close(): void {
    this.isClosed = true;
    this.signalClosing();
  }

  private async send(statement: QueryConfig): Promise<QueryResult> {
    const { send } = await this.open();
    return this.deadline.race(this.inTurn(() => send(this.metered(statement))));
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.turns.runExclusive(() => (this.isClosed ? this.refuse() : work()));
  }

  private refuse(): never {
    this.deadline.check();
    throw CLOSED;
  }

  private open(): Promise<{ send: Send; revision: Revision }> {
    return (this.opening ??= new Promise((opened, failed) => {
      const { places, connections, embedded } = this.readers;
      this.deadline.race(this.closing, () => this.close()).catch(failed);
      const hold = async (send: Send, begin: string): Promise<void> => {
        const results = await this.inTurn(() => send({ text: `${begin} ${READ_REVISION}` }));
        opened({ send, revision: [results].flat().at(-1)!.rows[0] });
        await this.closing;
      };
      places
        .hold(async () => {
          if (this.isClosed) this.refuse();
          if (!embedded) return connections.use((client) => this.transact(client, hold));
          return hold((it) => connections.use((client) => connections.send(client, it)), '');
        }, this.options.isReport ?? false)
        .catch(failed);
    }));
  }

  /**
   * The lock comes before the snapshot is taken, since a restore replaces the tables, and an older
   * snapshot would see the new ones as empty. The savepoint lets the transaction outlive a
   * statement that fails, such as one with a bad regular expression. JIT compilation takes longer
   * than the statements that set it off.
   */
  private async transact(
    client: PoolClient,
    hold: (send: Send, begin: string) => Promise<void>,
  ): Promise<void> {
    const { connections } = this.readers;
    let underWay = false;
    const send: Send = async (statement) => {
      underWay = true;
      try {
        return await connections.send(client, statement);
      } catch (error) {
        await client.query('ROLLBACK TO opened').catch(() => {});
        throw connections.explain(error, client);
      } finally {
        underWay = false;
      }
    };
    void this.closing.then(() => underWay && connections.interrupt(client));
    try {
      await hold(
        send,
        `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
         SET LOCAL jit = off; SET LOCAL work_mem = '64MB';
         SET LOCAL idle_in_transaction_session_timeout = ${Math.ceil(this.deadline.seconds + 5) * 1000};
         LOCK revision IN ACCESS SHARE MODE; SAVEPOINT opened;`,
      );
    } finally {
      await this.turns.waitForUnlock();
      await connections.send(client, { text: 'ROLLBACK' });
    }
  }

  private metered(statement: QueryConfig): QueryConfig {
    const { meter } = this.options;
    if (!meter) return statement;
    const getTypeParser = (oid: number, format?: 'text'): unknown => {
      const parse = (statement.types ?? types).getTypeParser(oid, format);
      const isNested = oid !== types.builtins.TEXT && oid !== types.builtins.BYTEA;
      return (text: string): unknown => {
        meter(text, isNested);
        return parse(text);
      };
    };
    return { ...statement, types: { getTypeParser } as QueryConfig['types'] };
  }
}
