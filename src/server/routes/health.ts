import { Router } from 'express';
import { sql } from '../../db/sql';
import type { Services } from '../Services';

export function healthRoutes({ store }: Services): Router {
  return Router()
    .get('/readyz', async (_request, response) => {
      await store.db.query(sql`SELECT 1`);
      response.json({ status: 'ready' });
    })
    .get('/metrics', (_request, response) => {
      response.type('text/plain').send(`headwater_sql_statements_total ${store.db.statements}\n`);
    });
}
