import type { Request, RequestHandler, Router } from 'express';
import { authorize, type Caller, type Need, type Role } from '../../model/access';
import { limitRate } from '../limits/limitRate';
import type { Middleware, Services } from '../Services';
import { Authenticator } from './Authenticator';

/** A public route is given no caller, so it checks for itself whatever it must. */
type RouteRule = 'public' | Role | ((request: Request<Record<string, string>>) => Need);

/**
 * The first handler of every route: declares what it asks of its caller. `guardRoutes` puts the
 * check in its place.
 */
export function needs(rule: RouteRule): Middleware {
  const unguarded = (): never => {
    throw new Error('The route was not passed to guardRoutes.');
  };
  return Object.assign(unguarded, { rule });
}

declare module 'express-serve-static-core' {
  interface Request {
    caller?: Caller;
  }
}

type Layer = Router['stack'][number];
type Guard = RequestHandler<Record<string, string>>;

/** Enforces `needs`. A route or a middleware that does not start with it is refused to everyone. */
export function guardRoutes(services: Services, routes: Router): Router {
  const guardFor = createGuards(services);
  for (const { name, first } of entrances(routes)) {
    const { rule } = first.handle as { rule?: RouteRule };
    first.handle = guardFor(rule) as Layer['handle'];
    if (rule) services.log.debug({ route: name }, 'Serving a route.');
    else services.log.error({ route: name }, 'A route does not start with needs(), so is closed.');
  }
  return routes;
}

function createGuards(services: Services): (rule?: RouteRule) => Guard {
  const authenticator = new Authenticator(services);
  const countRequest = limitRate(services.settings);
  return (rule) => async (request, _response, next) => {
    if (rule === 'public') return next();
    const caller = (request.caller = await authenticator.identify(request));
    await countRequest(caller);
    authorize(caller, typeof rule === 'function' ? rule(request) : rule);
    next();
  };
}

/** Each way into a router, with the first handler that a request meets there. */
function entrances({ stack }: Pick<Router, 'stack'>): { name: string; first: Layer }[] {
  return stack.flatMap((layer) => {
    if ('stack' in layer.handle) return entrances(layer.handle as Router);
    if (!layer.route) return [{ name: `USE ${layer.name}`, first: layer }];
    const { path, stack: handlers } = layer.route;
    return [...new Set(handlers.map(({ method }) => method))].map((method) => ({
      name: `${(method ?? 'all').toUpperCase()} ${path}`,
      first: handlers.find((handler) => handler.method === method)!,
    }));
  });
}
