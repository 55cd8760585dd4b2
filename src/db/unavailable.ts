import { UserError } from '../model/errors';

/** What every loss of the database becomes. Its cause can name hosts and users, so is not shown. */
export function unavailable(cause: unknown): UserError {
  const error = new UserError('The database is out of reach. Try again shortly.', 'UNAVAILABLE');
  return Object.assign(error, { cause });
}
