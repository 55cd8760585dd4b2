import { randomUUID } from 'node:crypto';
import type { RequestHandler } from 'express';
import type { Logger } from 'pino';
import type { Metrics, Outcome } from './Metrics';

declare module 'express-serve-static-core' {
  interface Locals {
    requestId: string;
    /** Of the first error in the answer. */
    code?: string;
    /** Set where the method does not tell, as in GraphQL. */
    writes?: boolean;
  }
}

/** As nginx has it. */
const CLIENT_WENT_AWAY = 499;

/** Gives each request an id, and counts and logs it once it is over. */
export function observeRequests(log: Logger, metrics: Metrics): RequestHandler {
  return (request, response, next) => {
    const start = performance.now();
    const given = request.get('x-request-id') ?? '';
    const requestId = /^[\w.=-]{1,100}$/.test(given) ? given : randomUUID();
    response.set('x-request-id', requestId).locals.requestId = requestId;
    response.on('close', () => {
      const { method, caller } = request;
      const { code, writes = !['GET', 'HEAD', 'OPTIONS'].includes(method) } = response.locals;
      const outcome: Outcome = {
        method,
        route: String(request.route?.path ?? 'none'),
        status: response.writableEnded ? response.statusCode : CLIENT_WENT_AWAY,
        milliseconds: Math.round((performance.now() - start) * 10) / 10,
        code,
      };
      metrics.record(outcome);
      // Reads, probes and static files would drown the rest.
      const notable =
        writes || code === 'UNAUTHENTICATED' || code === 'FORBIDDEN' || (code && caller);
      log[notable ? 'info' : 'debug']({ requestId, ...outcome, actor: caller?.actor }, 'Request.');
    });
    next();
  };
}
