import { Router } from 'express';
import { needs } from '../access/guardRoutes';
import type { Metrics } from '../monitoring';
import type { Services } from '../Services';

const READY_SECONDS = 5;

/** Public: they tell nothing about the graph, and no key can be checked while Postgres is away. */
export function healthRoutes({ store }: Services, { registry }: Metrics): Router {
  return Router()
    .get('/healthz', needs('public'), (_request, response) => {
      store.db.embedded?.failure.throwIfAborted();
      response.json({ status: 'alive' });
    })
    .get('/readyz', needs('public'), async (_request, response) => {
      await store.db.checkHealth(READY_SECONDS);
      response.json({ status: 'ready' });
    })
    .get('/metrics', needs('public'), async (_request, response) => {
      response.type(registry.contentType).send(await registry.metrics());
    });
}
