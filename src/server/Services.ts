import type { NextFunction, Request, Response } from 'express';
import type { Logger } from 'pino';
import type { GraphStore } from '../graph/ReadSession';
import type { Ingest } from '../ingest/Ingest';
import type { EventDrain } from '../ingest/openlineage/EventDrain';
import type { Settings } from './settings';

/** What the requests and the upkeep of one server share. */
export interface Services {
  settings: Settings;
  log: Logger;
  store: GraphStore;
  ingest: Ingest;
  eventDrain: EventDrain;
}

/** Generic, so that Express still infers a route's parameters for the handlers after it. */
export type Middleware = <Params>(
  request: Request<Params>,
  response: Response,
  next: NextFunction,
) => void | Promise<void>;
