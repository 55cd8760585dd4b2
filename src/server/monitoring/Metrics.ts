import { collectDefaultMetrics, Counter, Histogram, Registry } from 'prom-client';
import type { Services } from '../Services';

export interface Outcome {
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
  }

  record({ method, route, status, milliseconds, code }: Outcome): void {
    this.requests.inc({ method, route, status });
    this.durations.observe({ route }, milliseconds / 1000);
    if (code) this.errors.inc({ code });
  }
}
