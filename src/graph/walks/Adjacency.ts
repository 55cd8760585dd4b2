import type { EdgeKind } from '../../model/records';

/** Which edges a walk follows, and which way: forward is downstream. */
export interface Route {
  kind: Extract<EdgeKind, 'lineage' | 'field'>;
  direction: Direction;
}

export type Direction = 'forward' | 'backward';

/** The edges of one route, at hand in memory. */
export interface Adjacency {
  /** Above every id that is a neighbour. */
  readonly size: number;
  /** A callback, since making a list for each id would take most of a walk's time. */
  forEachNeighbour(id: number, visit: (neighbour: number, id: number) => void): void;
}
