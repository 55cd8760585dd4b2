import { z } from 'zod';
import { quote } from './errors';
import { didYouMean } from './suggest';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An object with no other keys. Its message names the first that are there, and what was meant. */
export function closed<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys') return undefined;
      const names = issue.keys.slice(0, 10).map(quote).join(', ');
      const suggestion = didYouMean(issue.keys[0], Object.keys(shape));
      return `may not have ${names}.${suggestion}`;
    },
  });
}
