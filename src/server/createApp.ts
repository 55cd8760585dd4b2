import express, { type Express } from 'express';
import { answerError, answerNotFound } from './answerError';
import { graphqlRoute } from './routes/graphql';
import { healthRoutes } from './routes/health';
import { openLineageRoutes } from './routes/openLineage';
import { uploadRoute } from './routes/upload';
import type { Services } from './Services';

export async function createApp(services: Services): Promise<Express> {
  const app = express().disable('x-powered-by').disable('etag');
  app.use(healthRoutes(services));
  app.use(await graphqlRoute(services));
  app.use(uploadRoute(services));
  app.use(openLineageRoutes(services));
  app.use(answerNotFound, answerError(services));
  return app;
}
