import type { BatchLoad, GraphReader } from './GraphReader';

/**
 * Turns a read of many keys into a read of one. The calls that a request makes together, with equal
 * arguments, become one batch, so a query's shape and not its size sets the number of statements.
 */
export function batched<Value, Args = void, Key = number>(
  load: BatchLoad<Key, Args, Value>,
): (graph: GraphReader, key: Key, args: Args) => Promise<Value> {
  return (graph, key, args) => graph.loader(load, args).load(key);
}

/** For each key, in order, the rows that name it. */
export function rowsByKey<Key, Row extends { key: Key }>(keys: Key[], rows: Row[]): Row[][] {
  const groups = new Map<Key, Row[]>(keys.map((key) => [key, []]));
  for (const row of rows) groups.get(row.key)?.push(row);
  return keys.map((key) => groups.get(key)!);
}
