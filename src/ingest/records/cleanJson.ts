import { UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { isStorable, toStorable } from '../../model/storableText';

/** Replaces what Postgres cannot store, in keys too. A value with none of it comes back itself. */
export function cleanJson<Value>(value: Value): Value {
  return isClean(value, 0) ? value : (replace(value) as Value);
}

/** Visits everything, so that it also vouches for the depth. */
function isClean(value: unknown, depth: number): boolean {
  if (typeof value === 'string') return isStorable(value);
  if (typeof value !== 'object' || value === null) return true;
  if (depth >= limits.jsonDepth) {
    throw new UserError(
      `The record nests deeper than the limit of ${limits.jsonDepth} levels.`,
      'JSON_TOO_DEEP',
    );
  }
  let clean = true;
  for (const key of Object.keys(value)) {
    clean = isClean(value[key as keyof object], depth + 1) && isStorable(key) && clean;
  }
  return clean;
}

function replace(value: unknown): unknown {
  if (typeof value === 'string') return toStorable(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(replace);
  return Object.fromEntries(
    Object.entries(value).map(([key, it]) => [toStorable(key), replace(it)]),
  );
}
