import { sql, type Sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import type { EdgeKind } from '../../model/records';

/** Which edges or steps a walk follows, and which way: forward is downstream. */
export interface Route {
  kind: LineageKind | 'dependency';
  direction: Direction;
}

export type LineageKind = Extract<EdgeKind, 'lineage' | 'field'>;

export type Direction = 'forward' | 'backward';

/** The edges of one route, at hand in memory. */
export interface Adjacency {
  /** Above every id that is a neighbour. */
  readonly size: number;
  /** A callback, since making a list for each id would take most of a walk's time. */
  forEachNeighbour(id: number, visit: (neighbour: number, id: number) => void): void;
  /** At least the ids that have a neighbour, where those are quick to list. */
  nears?(): number[];
}

/** The columns of `edge` that a walk comes from and goes to. */
export function edgeEnds(direction: Direction): { near: Sql; far: Sql } {
  const [from, to] = [sql`from_id`, sql`to_id`];
  return direction === 'forward' ? { near: from, far: to } : { near: to, far: from };
}

const NO_LIMIT = 2 ** 31 - 1;

/** The most hops to follow, from an argument in which -1 means all. */
export function parseDepth(depth: number): number {
  if (depth < -1) throw new UserError(`A depth is 0 or more, or -1 for all, but this is ${depth}.`);
  return depth === -1 ? NO_LIMIT : depth;
}
