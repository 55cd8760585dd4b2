import type { Adjacency } from './Adjacency';

/** What a walk found. It is valid only until the next walk, so read it before any `await`. */
export interface Reach {
  /** All that was reached, nearest first. */
  ids: Int32Array;
  /** The same ids by depth, in no order within one: `levels[0]` is one hop away. */
  levels: Int32Array[];
  /** The lowest id that leads to the id at this depth from one hop nearer. */
  predecessorOf(id: number, depth: number): number;
}

// Every walk borrows this state, so that one costs what it visits and not the graph's size.
// One bit an id keeps all that a step reads within the processor's cache.
let seen = new Int32Array(0);
let queue = new Int32Array(0);
let queued = 0;

/** Breadth-first search. The starts count as reached only when an edge leads to them. */
export function walk(adjacency: Adjacency, starts: ArrayLike<number>, maxDepth: number): Reach {
  resetScratch(adjacency.size);
  const levels: Int32Array[] = [];
  let frontier = starts;
  while (levels.length < maxDepth) {
    const levelStart = queued;
    for (let i = 0; i < frontier.length; i++) adjacency.forEachNeighbour(frontier[i], visit);
    if (queued === levelStart) break;
    levels.push((frontier = queue.subarray(levelStart, queued)));
  }
  return {
    ids: queue.subarray(0, queued),
    levels,
    predecessorOf: tracer(adjacency, [starts, ...levels]),
  };
}

function visit(id: number): void {
  const bit = 1 << (id & 31);
  if (seen[id >> 5] & bit) return;
  seen[id >> 5] |= bit;
  queue[queued++] = id;
}

/** Works out the predecessors of a level when one is first asked for. A page needs few levels. */
function tracer(adjacency: Adjacency, levels: ArrayLike<number>[]): Reach['predecessorOf'] {
  const traced: Map<number, number>[] = [];
  const trace = (nearer: ArrayLike<number>): Map<number, number> => {
    const lowest = new Map<number, number>();
    for (let i = 0; i < nearer.length; i++) {
      adjacency.forEachNeighbour(nearer[i], (next, from) => {
        if (from < (lowest.get(next) ?? Infinity)) lowest.set(next, from);
      });
    }
    return lowest;
  };
  return (id, depth) => {
    const nearer = levels[depth - 1];
    return nearer.length === 1 ? nearer[0] : (traced[depth] ??= trace(nearer)).get(id)!;
  };
}

function resetScratch(size: number): void {
  if (size > queue.length) {
    queue = new Int32Array(Math.ceil(size * 1.25));
    seen = new Int32Array((queue.length >> 5) + 1);
  } else {
    for (let i = 0; i < queued; i++) seen[queue[i] >> 5] = 0;
  }
  queued = 0;
}
