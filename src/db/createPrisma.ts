import { PrismaPg } from '@prisma/adapter-pg';
import type { Pool, QueryConfig, QueryResult } from 'pg';
import { PrismaClient } from './generated/client';
import { unavailable } from './unavailable';

/** Ours, and Prisma's own for a connection lost in a transaction that it opened itself. */
const LOSS_CODES = /^(UNAVAILABLE|P10\d\d|P2037)$/;

/** A Prisma client whose statements go through `send`, and fail as plain SQL does. */
export function createPrisma(
  pool: Pool,
  send: (statement: QueryConfig) => Promise<QueryResult>,
): PrismaClient {
  const adapter = new PrismaPg(Object.assign(pool, { query: send }));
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
