import type { Request } from 'express';
import { z } from 'zod';
import { UserError } from '../../model/errors';

/** `?snapshot` alone means true. */
export const flag = z.preprocess((text) => text || 'true', z.stringbool()).optional();

export function parseQuery<Query>(shape: z.ZodType<Query>, request: Request<unknown>): Query {
  return parse(shape, request.query, 'The query string');
}

export function parseBody<Body>(shape: z.ZodType<Body>, request: Request<unknown>): Body {
  return parse(shape, request.body, 'The body');
}

function parse<Value>(shape: z.ZodType<Value>, given: unknown, subject: string): Value {
  const { data, error } = shape.safeParse(given);
  if (error) throw new UserError(`${subject} is not valid. ${z.prettifyError(error)}`);
  return data;
}
