import { PrismaPg } from '@prisma/adapter-pg';
import { Pool, type QueryConfig, type QueryResult, types } from 'pg';
import { UserError } from '../model/errors';
import { PrismaClient } from './generated/client';
import { unavailable } from './unavailable';

type Send = (statement: QueryConfig) => Promise<QueryResult>;

/** Prisma's own, for a connection lost in a transaction that it opened itself. */
const LOSS_CODES = /^(P10\d\d|P2037)$/;

/** A Prisma client whose statements go through `send`, and fail as plain SQL does. */
export function createPrisma(pool: Pool, send: Send): PrismaClient {
  // Prisma replaces an error with one of its own that keeps only the code.
  const refusals = new Map<string, UserError>();
  const query: Send = (statement) =>
    send(withTimesInUtc(statement)).catch((error) => {
      if (error instanceof UserError) refusals.set(error.code, error);
      throw error;
    });
  const adapter = new PrismaPg(Object.assign(pool, { query }));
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

  lend(send: Send, until: Promise<void>): PrismaClient {
    // The adapter wants a pool. This one never connects, since all of its statements are diverted.
    const loan = this.idle.pop() ?? {
      client: createPrisma(new Pool(), (statement): Promise<QueryResult> => loan.send(statement)),
      send,
    };
    loan.send = send;
    void until.then(() => this.idle.push(loan));
    return loan.client;
  }
}

/** The adapter drops a time's offset, which is wrong wherever Postgres's time zone is not UTC. */
function withTimesInUtc(statement: QueryConfig): QueryConfig {
  const { TIMESTAMPTZ } = types.builtins;
  const toUtc = (text: string): string => types.getTypeParser(TIMESTAMPTZ)(text).toISOString();
  const getTypeParser = (oid: number, format?: 'text'): unknown =>
    oid === TIMESTAMPTZ ? toUtc : statement.types?.getTypeParser(oid, format);
  return { ...statement, types: { getTypeParser } as QueryConfig['types'] };
}
