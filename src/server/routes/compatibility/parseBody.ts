import type { Request } from 'express';
import { z } from 'zod';
import { UserError } from '../../../model/errors';

export function parseBody<Body>(shape: z.ZodType<Body>, request: Request<unknown>): Body {
  const { data, error } = shape.safeParse(request.body);
  if (error) throw new UserError(`The body is not valid. ${z.prettifyError(error)}`);
  return data;
}
