import { join } from 'node:path';
import express, { type RequestHandler, Router } from 'express';
import { needs } from '../access/guardRoutes';

const root = join(__dirname, '../../web');

const POLICY =
  "default-src 'none'; script-src 'self'; connect-src 'self'; " +
  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
// A resource's icon is the one thing that comes from elsewhere.
const EXPLORER_POLICY = `${POLICY}; style-src 'self'; font-src 'self'; img-src 'self' data: http: https:`;
const GRAPHIQL_POLICY = `${POLICY}; style-src 'self' 'unsafe-inline'; font-src data:; img-src 'self' data:`;

/** The explorer and GraphiQL. They hold no data, so they need no key. */
export function pageRoutes(): Router {
  const routes = Router();
  for (const path of ['/', '/resource', '/sources', '/run']) {
    routes.get(path, needs('public'), under(EXPLORER_POLICY), send('explorer.html'));
  }
  return routes
    .get('/graphql', needs('public'), ifBrowsing, under(GRAPHIQL_POLICY), send('graphiql.html'))
    .get('/assets/:file', needs('public'), under(POLICY), express.static(root));
}

/** Any other GET is a GraphQL request. */
const ifBrowsing: RequestHandler = (request, response, next) => {
  response.vary('accept');
  const browsing = request.accepts(['json', 'html']) === 'html' && !('query' in request.query);
  next(browsing ? undefined : 'route');
};

function under(policy: string): RequestHandler {
  return (_request, response, next) => {
    response.set({
      'content-security-policy': policy,
      'referrer-policy': 'same-origin',
      'x-content-type-options': 'nosniff',
    });
    next();
  };
}

function send(file: string): RequestHandler {
  return (_request, response) => response.sendFile(file, { root });
}
