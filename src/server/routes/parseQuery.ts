import type { Request } from 'express';
import { z } from 'zod';
import { UserError } from '../../model/errors';

/** `?snapshot` alone means true. */
export const flag = z.preprocess((text) => text || 'true', z.stringbool()).optional();

export function parseQuery<Query>(shape: z.ZodType<Query>, request: Request<unknown>): Query {
  const { data, error } = shape.safeParse(request.query);
  if (error) throw new UserError(`The query string is not valid. ${z.prettifyError(error)}`);
  return data;
}
