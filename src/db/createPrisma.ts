import { PrismaPg } from '@prisma/adapter-pg';
import { type Pool, type QueryConfig, type QueryResult, types } from 'pg';
import { PrismaClient } from './generated/client';
import { unavailable } from './unavailable';

/** Ours, and Prisma's own for a connection lost in a transaction that it opened itself. */
const LOSS_CODES = /^(UNAVAILABLE|P10\d\d|P2037)$/;

/** A Prisma client whose statements go through `send`, and fail as plain SQL does. */
export function createPrisma(
  pool: Pool,
  send: (statement: QueryConfig) => Promise<QueryResult>,
): PrismaClient {
  const query = (statement: QueryConfig): Promise<QueryResult> => send(withTimesInUtc(statement));
  const adapter = new PrismaPg(Object.assign(pool, { query }));
  const client = new PrismaClient({ adapter }).$extends({
    query: {
      $allOperations: ({ query, args }) =>
        query(args).catch((error) => {
          throw LOSS_CODES.test(error.code) ? unavailable(error) : error;
        }),
    },
  });
  return client as unknown as PrismaClient;
}

/** The adapter drops a time's offset, which is wrong wherever Postgres's time zone is not UTC. */
function withTimesInUtc(statement: QueryConfig): QueryConfig {
  const { TIMESTAMPTZ } = types.builtins;
  const toUtc = (text: string): string => types.getTypeParser(TIMESTAMPTZ)(text).toISOString();
  const getTypeParser = (oid: number, format?: 'text'): unknown =>
    oid === TIMESTAMPTZ ? toUtc : statement.types?.getTypeParser(oid, format);
  return { ...statement, types: { getTypeParser } as QueryConfig['types'] };
}
