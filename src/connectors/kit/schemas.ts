import { z } from 'zod';

/** A list that another tool may write as null, or leave out, when it is empty. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}
