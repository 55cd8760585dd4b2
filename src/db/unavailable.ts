import { DatabaseError } from 'pg';
import { UserError } from '../model/errors';

const OUT_OF_REACH = 'The database is out of reach. Try again shortly.';

/** By SQLSTATE, the causes that an operator has to remove. */
const CAUSES: Record<string, string> = {
  53000: "The database's machine is short of resources. Its log says which.",
  53100: "The database's disk is full. Make room on it, then try again.",
  53200: 'The database is out of memory. Give it more, or send less at once.',
  53300:
    'The database has too many connections. Lower HEADWATER_POOL_SIZE, or raise max_connections ' +
    "or the role's CONNECTION LIMIT.",
  53400: 'The database reached a limit in its settings, such as temp_file_limit. Raise it.',
  25006:
    'The database is read-only: it is a standby, or default_transaction_read_only is on. ' +
    'Try again once it takes writes.',
};

/** A failure of the database with a known cause. The server logs it, besides showing it. */
export class DatabaseTrouble extends UserError {}

/** What every loss of the database becomes. Its cause can name hosts and users, so is not shown. */
export function unavailable(cause: unknown): UserError {
  const known = CAUSES[(cause as { code?: string })?.code ?? ''];
  const error = known
    ? new DatabaseTrouble(known, 'UNAVAILABLE')
    : new UserError(OUT_OF_REACH, 'UNAVAILABLE');
  return Object.assign(error, { cause });
}

/** For a statement that Postgres cancelled although Headwater did not ask it to. */
export function cancelled(cause: unknown): UserError {
  const message =
    'Postgres cancelled a statement: it passed statement_timeout or lock_timeout, or an ' +
    "administrator stopped it. To lift a limit on Headwater's role, run: " +
    'ALTER ROLE name SET statement_timeout = 0';
  return Object.assign(new DatabaseTrouble(message, 'TIMEOUT'), { cause });
}

/** Whether Postgres refused the data itself: a bad value, a broken constraint, a limit of its own. */
export function isDataRefusal(error: unknown): boolean {
  return error instanceof DatabaseError && /^(22|23|54)/.test(error.code ?? '');
}
