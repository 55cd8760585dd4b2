import type { Properties } from './records';

/** From `native_owners` and `meta.owner`. Each is a name, an object with one, or a list of those. */
export function ownersOf({ native_owners, meta }: Properties): string[] {
  const entries = [native_owners, (meta as Properties | undefined)?.owner].flat() as Entry[];
  const names = entries.map((it) => (typeof it === 'string' ? it : (it?.email ?? it?.name)));
  return [...new Set(names.filter((it): it is string => typeof it === 'string' && it !== ''))];
}

type Entry = string | Properties | null | undefined;
