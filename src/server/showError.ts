import type { Logger } from 'pino';
import { DatabaseTrouble } from '../db/unavailable';
import { type ErrorCode, UserError } from '../model/errors';

export interface ShownError {
  message: string;
  extensions: { code: ErrorCode | 'INTERNAL_SERVER_ERROR'; [detail: string]: unknown };
}

/** What a client may see of an error. An unexpected one goes to the log, under the request's id. */
export function showError(log: Logger, requestId: string, error: unknown): ShownError {
  if (error instanceof DatabaseTrouble) log.error({ requestId, err: error }, error.message);
  if (error instanceof UserError) {
    return { message: error.message, extensions: { code: error.code, ...error.details } };
  }
  log.error({ requestId, err: error }, 'A request failed.');
  return {
    message: `Something went wrong in the server. Its log has the details, under ${requestId}.`,
    extensions: { code: 'INTERNAL_SERVER_ERROR', requestId },
  };
}
