import type { ErrorRequestHandler, Request } from 'express';
import type { Logger } from 'pino';
import { DatabaseTrouble } from '../db/unavailable';
import { type ErrorCode, quote, UserError } from '../model/errors';
import type { Services } from './Services';

const STATUSES: Partial<Record<ErrorCode | 'INTERNAL_SERVER_ERROR', number>> = {
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  BODY_TOO_LARGE: 413,
  RECORD_TOO_LARGE: 413,
  RATE_LIMITED: 429,
  INTERNAL_SERVER_ERROR: 500,
  UNAVAILABLE: 503,
  TIMEOUT: 504,
};

/** Some clients read the answer only once they have sent their whole body. */
const DRAIN_MILLISECONDS = 30_000;

/** Every route answers a failure in the shape that GraphQL gives one. */
export function answerError({ log }: Services): ErrorRequestHandler {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- Express counts the parameters.
  return (thrown, request, response, _next) => {
    const error = showError(log, response.locals.requestId, asUserError(thrown));
    const { code, retryAfter } = error.extensions;
    response.locals.code = code;
    if (response.headersSent) return void response.destroy();
    if (code === 'UNAUTHENTICATED') response.set('www-authenticate', 'Bearer');
    if (retryAfter) response.set('retry-after', String(retryAfter));
    response.status(STATUSES[code] ?? 400).type('json');
    response.json({ errors: [error] });
    if (request.complete) return;
    setTimeout(() => request.complete || request.socket.destroy(), DRAIN_MILLISECONDS).unref();
  };
}

export function answerNotFound({ method, path }: Request): never {
  const message = `There is no route ${method} ${quote(path)}. GraphQL is at /graphql.`;
  throw new UserError(message, 'NOT_FOUND');
}

/** Express marks what is the client's fault, such as a path that cannot be decoded, by a status. */
function asUserError(error: Error & { status?: number }): Error {
  if (error.status === 404) return new UserError('There is no such file.', 'NOT_FOUND');
  return error.status && error.status < 500 ? new UserError(error.message) : error;
}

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
