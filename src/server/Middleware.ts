import type { NextFunction, Request, Response } from 'express';

/** Generic, so that Express still infers a route's parameters for the handlers after it. */
export type Middleware = <Params>(
  request: Request<Params>,
  response: Response,
  next: NextFunction,
) => void | Promise<void>;
