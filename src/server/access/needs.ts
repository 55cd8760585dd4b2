import type { Request } from 'express';
import type { Need, Role } from '../../model/access';
import type { Middleware } from '../Middleware';

/** A public route is given no caller, so it checks for itself whatever it must. */
export type RouteRule = 'public' | Role | ((request: Request<Record<string, string>>) => Need);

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
