import { randomUUID } from 'node:crypto';
import type { RequestHandler } from 'express';
import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { messageOf } from '../model/errors';
import type { Services } from './Services';
import type { Settings } from './settings';

/** One JSON object a line, on standard error. */
export function createLog({ logLevel }: Settings): Logger {
  const options = {
    level: logLevel,
    base: undefined,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
    serializers: { err: describeError },
  };
  return pino(options, destination({ dest: 2, sync: true }));
}

/** Not every property: a driver's error can carry a row's values, or its client and password. */
function describeError(error: NodeJS.ErrnoException): object {
  const cause = error?.cause && messageOf(error.cause);
  return { message: messageOf(error), code: error?.code, cause, stack: error?.stack };
}

interface Outcome {
  method: string;
  /** The route's pattern. The path itself may hold a name or a signature. */
  route: string;
  status: number;
  milliseconds: number;
  code?: string;
}

/** No label holds a user's text, so the series are few and tell nothing about the graph. */
export class Metrics {
  readonly registry = new Registry();

  private readonly requests = new Counter({
    name: 'headwater_http_requests_total',
    help: 'Requests answered.',
    labelNames: ['method', 'route', 'status'],
    registers: [this.registry],
  });

  private readonly durations = new Histogram({
    name: 'headwater_http_request_duration_seconds',
    help: 'Time from the arrival of a request to the end of its answer.',
    labelNames: ['route'],
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 5, 30, 300],
    registers: [this.registry],
  });

  private readonly errors = new Counter({
    name: 'headwater_errors_total',
    help: 'Answers with an error, by its code. GraphQL gives most of them with status 200.',
    labelNames: ['code'],
    registers: [this.registry],
  });

  constructor({ store }: Services) {
    collectDefaultMetrics({ register: this.registry });
    new Counter({
      name: 'headwater_sql_statements_total',
      help: 'SQL statements sent.',
      registers: [this.registry],
      collect() {
        this.reset();
        this.inc(store.db.statements + (store.replica?.db.statements ?? 0));
      },
    });
    new Gauge({
      name: 'headwater_index_loaded',
      help: 'Whether an index is in memory. Until it is, Postgres does its work, more slowly.',
      labelNames: ['index'],
      registers: [this.registry],
      collect() {
        this.set({ index: 'adjacency' }, Number(store.index?.isLoaded ?? false));
        this.set({ index: 'words' }, Number(store.words?.isLoaded ?? false));
      },
    });
  }

  record({ method, route, status, milliseconds, code }: Outcome): void {
    this.requests.inc({ method, route, status });
    this.durations.observe({ route }, milliseconds / 1000);
    if (code) this.errors.inc({ code });
  }
}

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
