import type { Adjacency } from './Adjacency';

/** What a walk found. It is valid only until the next walk, so read it before any `await`. */
export interface Reach {
  /** All that was reached, nearest first. */
  ids: Int32Array;
  /** The same ids by depth: `levels[0]` is one hop away. */
  levels: Int32Array[];
  /** For a reached id, the lowest id that leads to it from one hop nearer. */
  predecessors: Int32Array;
}

// Every walk borrows this state, so that one costs what it visits and not the graph's size.
let depths = new Int32Array(0);
let predecessors = new Int32Array(0);
let queue = new Int32Array(0);
let queued = 0;
let depth = 0;

/** Breadth-first search. The starts count as reached only when an edge leads to them. */
export function walk(adjacency: Adjacency, starts: ArrayLike<number>, maxDepth: number): Reach {
  resetScratch(adjacency.size);
  const levels: Int32Array[] = [];
  let frontier = starts;
  for (depth = 1; depth <= maxDepth; depth++) {
    const levelStart = queued;
    for (let i = 0; i < frontier.length; i++) adjacency.forEachNeighbour(frontier[i], visit);
    if (queued === levelStart) break;
    levels.push((frontier = queue.subarray(levelStart, queued)));
  }
  return { ids: queue.subarray(0, queued), levels, predecessors };
}

function visit(next: number, from: number): void {
  if (depths[next] === 0) {
    depths[next] = depth;
    predecessors[next] = from;
    queue[queued++] = next;
  } else if (depths[next] === depth && from < predecessors[next]) {
    predecessors[next] = from;
  }
}

function resetScratch(size: number): void {
  if (size > depths.length) {
    const room = Math.ceil(size * 1.25);
    [depths, predecessors, queue] = [0, 0, 0].map(() => new Int32Array(room));
  } else {
    for (let i = 0; i < queued; i++) depths[queue[i]] = 0;
  }
  queued = 0;
}
