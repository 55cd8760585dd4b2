import type { Client } from '../Client';
import { type Effect, loadEffects } from '../queries/loadEffects';
import type { BreakingChange } from './findBreakingChanges';
import { findMended } from './findMended';
import type { Plan } from './loadPlan';

/** What the changes affect outside the change itself. docs/gate.md states the rules. */
export async function findVictims(
  client: Client,
  plan: Plan,
  changes: BreakingChange[],
): Promise<Effect[]> {
  const changed = new Set(changes.map(({ uri }) => uri));
  const effects = await loadEffects(client, [...changed]);
  const parents = new Map([...changes, ...effects].map(({ uri, parent }) => [uri, parent]));
  const breaks = (uri: string): boolean => changed.has(uri) || changed.has(parents.get(uri) ?? '');

  // A path may first step between a table and its column. The next resource on it is a reader.
  const readerOf = ({ path: [start, second, third] }: Effect): string | undefined =>
    parents.get(start) === second || parents.get(second) === start ? third : second;
  const readers = effects.filter((effect) => effect.uri === readerOf(effect));
  const mended = await findMended(client, plan, readers, breaks);

  const isSpared = (effect: Effect): boolean => mended.has(readerOf(effect) ?? '');
  const broken = readers.filter(({ uri, extent }) => extent === 'WHOLE' && !mended.has(uri));
  // An effect comes with one path only. What a mended reader spares, a broken one may still reach.
  const otherwise = mended.size > 0 ? await effectsThrough(client, broken) : undefined;
  const remaining = effects.flatMap((it) => (isSpared(it) ? (otherwise?.get(it.uri) ?? []) : it));

  const outside = remaining.filter(({ uri }) => !plan.removed.has(uri) && !breaks(uri));
  return withoutOwnTables(outside, changes);
}

async function effectsThrough(client: Client, readers: Effect[]): Promise<Map<string, Effect>> {
  const leads = new Map(readers.map(({ uri, path }) => [uri, path.slice(0, -1)]));
  const effects = await loadEffects(client, [...leads.keys()]);
  return new Map(
    effects.map((it) => [it.uri, { ...it, path: [...leads.get(it.path[0])!, ...it.path] }]),
  );
}

/** A table is no victim of losing its own column, nor is the code that defines it. */
function withoutOwnTables(effects: Effect[], changes: BreakingChange[]): Effect[] {
  const own = new Set(changes.map(({ type, uri, parent }) => (type === 'table' ? uri : parent)));
  for (const { extent, parent } of effects) if (extent === 'WHOLE') own.delete(parent);
  return effects.filter(
    ({ extent, uri, path }) => extent !== 'PARTIAL' || !(own.has(uri) || own.has(path.at(-2))),
  );
}
