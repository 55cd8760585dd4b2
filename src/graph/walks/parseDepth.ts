import { UserError } from '../../model/errors';

const NO_LIMIT = 2 ** 31 - 1;

/** The most hops to follow, from an argument in which -1 means all. */
export function parseDepth(depth: number): number {
  if (depth < -1) throw new UserError(`A depth is 0 or more, or -1 for all, but this is ${depth}.`);
  return depth === -1 ? NO_LIMIT : depth;
}
