import type { RequestHandler } from 'express';
import { Budget, Heap } from '../../graph/Budget';
import type { Settings } from '../settings';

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
