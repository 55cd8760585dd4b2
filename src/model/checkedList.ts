import { z } from 'zod';

/** How many faults of one record a message names. */
export const FAULTS_NAMED = 5;
/** A list up to this long costs little however many faults it has, so it is read only once. */
const SHORT_LIST = 100;

/**
 * A list that is read no further than the faults that can be named. `z.array` describes every faulty
 * item, which for one record of a few megabytes can take more memory than a thread has.
 */
export function checkedList<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((value) => {
    if (!Array.isArray(value) || value.length <= SHORT_LIST) return value;
    let faults = 0;
    const last = value.findIndex((it) => !item.safeParse(it).success && ++faults === FAULTS_NAMED);
    return last < 0 ? value : value.slice(0, last + 1);
  }, z.array(item));
}
