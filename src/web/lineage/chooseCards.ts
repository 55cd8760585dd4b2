import { type Direction, DIRECTIONS } from './Card';
import type { Known } from './Known';
import type { Opened, Start } from './useExploration';

/** A card with more neighbours than this on one side is a hub, and shows only the first few. */
export const HUB = 10;
const SHOWN_OF_HUB = 7;

/** The cards to draw, and for each side of each how many neighbours it is opened to. */
export function chooseCards(
  known: Known,
  start: Start,
  chosen: Opened['limits'],
  traced: string[],
): { shown: Set<string>; limits: Opened['limits'] } {
  const [upstream, downstream] = DIRECTIONS.map(
    (direction) =>
      new Map([...firstLimits(known, start, direction, chosen[direction]), ...chosen[direction]]),
  );
  const limits = { upstream, downstream };
  const shown = new Set([start.root, ...traced]);
  for (const uri of shown) {
    for (const direction of DIRECTIONS) {
      const limit = limits[direction].get(uri) ?? 0;
      for (const next of known.neighbours(uri, direction).slice(0, limit)) shown.add(next);
    }
  }
  return { shown, limits };
}

/** Opens the cards that lie within the depth, away from the root. */
function firstLimits(
  known: Known,
  { root, depth }: Start,
  direction: Direction,
  chosen: Map<string, number>,
): Map<string, number> {
  const limits = new Map<string, number>();
  const levels = new Map([[root, 0]]);
  for (const [uri, level] of levels) {
    if (level === depth) break;
    const { totalCount } = known.cards.get(uri)![direction];
    const limit = chosen.get(uri) ?? (totalCount > HUB ? SHOWN_OF_HUB : totalCount);
    limits.set(uri, limit);
    for (const next of known.neighbours(uri, direction).slice(0, limit)) {
      if (!levels.has(next)) levels.set(next, level + 1);
    }
  }
  return limits;
}
