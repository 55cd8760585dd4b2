import { EventEmitter } from 'node:events';
import { PrismaPg } from '@prisma/adapter-pg';
import { Pool, type QueryConfig, type QueryResult, types } from 'pg';
import { UserError } from '../model/errors';
import type { Connections } from './Connections';
import { PrismaClient } from './generated/client';
import { unavailable } from './unavailable';

type Send = (statement: QueryConfig) => Promise<QueryResult>;

/** Prisma's own, for a connection lost in a transaction that it opened itself. */
const LOSS_CODES = /^(P10\d\d|P2037)$/;

/** Prisma names a schema before every table. This name is cut out, so the search path decides. */
const NO_SCHEMA = 'headwater_search_path';

/**
 * A Prisma client whose statements go through `send`, and fail as plain SQL does. It needs
 * `connections` for a write that takes it several statements.
 */
export function createPrisma(send: Send, connections?: Connections): PrismaClient {
  // Prisma replaces an error with one of its own that keeps only the code.
  const refusals = new Map<string, UserError>();
  const remember = (error: unknown): never => {
    if (error instanceof UserError) refusals.set(error.code, error);
    throw error;
  };
  const through =
    (send: Send): Send =>
    (statement) => {
      const text = statement.text.replaceAll(`"${NO_SCHEMA}".`, '');
      return send(withTimesInUtc({ ...statement, text })).catch(remember);
    };
  const connect = async (): Promise<object> => {
    if (!connections) throw new Error('This Prisma client only reads.');
    const client = await connections.connect().catch(remember);
    const query = through((statement) =>
      connections.send(client, statement).catch((error) => {
        throw connections.explain(error, client);
      }),
    );
    return Object.assign(new EventEmitter(), { query, release: client.release });
  };
  // The adapter wants a pool. This one never connects, since all of its statements are diverted.
  const pool = Object.assign(new Pool(), { query: through(send), connect });
  const adapter = new ZonedAdapter(pool, { schema: NO_SCHEMA });
  const client = new PrismaClient({ adapter }).$extends({
    query: {
      $allOperations: ({ query, args }) =>
        query(args).catch((error) => {
          throw LOSS_CODES.test(error.code)
            ? unavailable(error)
            : (refusals.get(error.code) ?? error);
        }),
    },
  });
  return client as unknown as PrismaClient;
}

/**
 * Clients for snapshots. A client cannot be told which connection to use for one call, and is too
 * slow to make for each request, so each is lent to one snapshot at a time.
 */
export class PrismaClients {
  private readonly idle: { client: PrismaClient; send: Send }[] = [];

  async lend<Result>(send: Send, read: (client: PrismaClient) => Promise<Result>): Promise<Result> {
    const loan = this.idle.pop() ?? {
      client: createPrisma((statement): Promise<QueryResult> => loan.send(statement)),
      send,
    };
    loan.send = send;
    try {
      return await read(loan.client);
    } finally {
      this.idle.push(loan);
    }
  }
}

/** The adapter sends a time without its zone, which is wrong wherever Postgres's is not UTC. */
class ZonedAdapter extends PrismaPg {
  override async connect(): ReturnType<PrismaPg['connect']> {
    const adapter = await super.connect();
    const [query, execute] = [adapter.queryRaw.bind(adapter), adapter.executeRaw.bind(adapter)];
    adapter.queryRaw = (statement) => query(withZones(statement));
    adapter.executeRaw = (statement) => execute(withZones(statement));
    return adapter;
  }
}

type AdapterStatement = Parameters<Awaited<ReturnType<PrismaPg['connect']>>['queryRaw']>[0];

function withZones({ sql, args, argTypes }: AdapterStatement): AdapterStatement {
  const isTime = (i: number): boolean => argTypes[i].scalarType === 'datetime' && args[i] !== null;
  return {
    sql,
    args: args.map((arg, i) => (isTime(i) ? toIsoText(new Date(arg as string)) : arg)),
    argTypes: argTypes.map((type, i) => (isTime(i) ? { ...type, scalarType: 'string' } : type)),
  };
}

/** Postgres cannot read how JavaScript writes the years before 1 and after 9999. */
function toIsoText(time: Date): string {
  const year = time.getUTCFullYear();
  if (year < 1) return '0001-01-01T00:00:00.000Z';
  return year > 9999 ? '9999-12-31T23:59:59.999Z' : time.toISOString();
}

/** The adapter drops the offset of a time that it reads, too. */
function withTimesInUtc(statement: QueryConfig): QueryConfig {
  const { TIMESTAMPTZ } = types.builtins;
  const toUtc = (text: string): string => types.getTypeParser(TIMESTAMPTZ)(text).toISOString();
  const getTypeParser = (oid: number, format?: 'text'): unknown =>
    oid === TIMESTAMPTZ ? toUtc : statement.types?.getTypeParser(oid, format);
  return { ...statement, types: { getTypeParser } as QueryConfig['types'] };
}
