import type { ErrorRequestHandler, Request } from 'express';
import { type ErrorCode, UserError } from '../model/errors';
import type { Services } from './Services';

const STATUSES: Partial<Record<ErrorCode, number>> = {
  NOT_FOUND: 404,
  CONFLICT: 409,
  BODY_TOO_LARGE: 413,
  RECORD_TOO_LARGE: 413,
  UNAVAILABLE: 503,
};

export const INTERNAL_ERROR = 'Something went wrong in the server. Its log has the details.';

/** Every route answers a failure in the shape that GraphQL gives one. */
export function answerError({ log }: Services): ErrorRequestHandler {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- Express counts the parameters.
  return (thrown, _request, response, _next) => {
    // The body parser's own errors say whether they may be shown.
    const error = thrown.expose
      ? new UserError(thrown.message, thrown.status === 413 ? 'BODY_TOO_LARGE' : 'BAD_USER_INPUT')
      : thrown;
    if (error instanceof UserError) {
      const extensions = { code: error.code, ...error.details };
      response.status(STATUSES[error.code] ?? 400);
      response.json({ errors: [{ message: error.message, extensions }] });
    } else {
      log.error({ err: error }, 'A request failed.');
      const extensions = { code: 'INTERNAL_SERVER_ERROR' };
      response.status(500).json({ errors: [{ message: INTERNAL_ERROR, extensions }] });
    }
  };
}

export function answerNotFound({ method, path }: Request): never {
  throw new UserError(`There is no route ${method} ${path}. GraphQL is at /graphql.`, 'NOT_FOUND');
}
