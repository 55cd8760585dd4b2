import type { Request, RequestHandler } from 'express';
import type { Context } from '../api/Context';
import { Budget, Heap } from '../graph/Budget';
import { GraphReader } from '../graph/GraphReader';
import { ReadSession } from '../graph/ReadSession';
import { KeyStore } from './access/KeyStore';
import type { Services } from './Services';
import type { Settings } from './settings';

/** What one request reads and writes through. Its reads end when the response does. */
export function requestContext({ store, ingest }: Services, request: Request<unknown>): Context {
  const { caller = {} } = request;
  return {
    graph: new GraphReader(new ReadSession(store, request.res!.locals.budget)),
    ingest: { ...ingest, actor: caller.actor },
    keys: new KeyStore(ingest.db),
    caller,
    mutationsMade: [],
  };
}

declare module 'express-serve-static-core' {
  interface Locals {
    budget: Budget;
  }
}

/** Gives each request a budget, which ends when the answer has been sent or the client leaves. */
export function giveBudgets({ maxObjects }: Settings): RequestHandler {
  const heap = new Heap();
  return (_request, response, next) => {
    const budget = (response.locals.budget = new Budget(heap, maxObjects));
    response.on('close', () => budget.end());
    next();
  };
}
