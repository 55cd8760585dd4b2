import type { Deadline } from '../../db/Deadline';
import type { Adjacency } from './Adjacency';

/** What a walk found. It is valid only until its walker walks again. */
export interface Reach {
  starts: number[];
  /** All that was reached, nearest first. */
  ids: Int32Array;
  /** The same ids by depth, in no order within one: `levels[0]` is one hop away. */
  levels: Int32Array[];
}

/** A resource on a shortest path from a start, which has depth 0 and no hop before it. */
export interface Hop {
  id: number;
  depth: number;
  previous?: Hop;
  /** The hop at depth 1 on this path. */
  first?: Hop;
}

/** A walk looks at the clock once for this many ids. */
const IDS_BETWEEN_CHECKS = 256;

/**
 * Breadth-first search that pauses for other requests. One walker makes many walks in turn, each of
 * which costs what it visits and not the graph's size. One bit an id keeps all that a step reads
 * within the processor's cache.
 */
export class Walker {
  private readonly seen: Int32Array;
  private queue = new Int32Array(1_024);
  private queued = 0;
  private expanded = 0;

  constructor(
    private readonly adjacency: Adjacency,
    private readonly deadline: Deadline,
  ) {
    this.seen = new Int32Array((adjacency.size >> 5) + 1);
  }

  /** The starts count as reached only when an edge leads to them. */
  async walk(starts: number[], maxDepth: number): Promise<Reach> {
    for (let i = 0; i < this.queued; i++) this.seen[this.queue[i] >> 5] = 0;
    this.queued = 0;
    const levelEnds = [0];
    let frontier: ArrayLike<number> = starts;
    while (levelEnds.length <= maxDepth) {
      const levelStart = this.queued;
      for (let done = 0; done < frontier.length;) {
        done = this.expand(frontier, done, this.visit);
        if (this.needsPause()) await this.deadline.pause();
      }
      if (this.queued === levelStart) break;
      levelEnds.push(this.queued);
      frontier = this.queue.subarray(levelStart, this.queued);
    }
    const ids = this.queue.subarray(0, this.queued);
    return {
      starts,
      ids,
      levels: levelEnds.slice(1).map((end, i) => ids.subarray(levelEnds[i], end)),
    };
  }

  /**
   * Links hops that a walk reached back to its starts, each through the lowest id that leads to it.
   * It goes from the deepest level up, and keeps only the hops on these paths. Returns their number.
   */
  async trace({ starts, levels }: Reach, ends: Hop[]): Promise<number> {
    // The usual walk, of one hop, needs no maps.
    if (starts.length === 1 && ends.every(({ depth }) => depth === 1)) {
      const start = { id: starts[0], depth: 0 };
      for (const hop of ends) [hop.previous, hop.first] = [start, hop];
      return ends.length > 0 ? ends.length + 1 : 0;
    }
    const byDepth: Map<number, Hop>[] = [];
    for (const hop of ends) (byDepth[hop.depth] ??= new Map()).set(hop.id, hop);
    for (let depth = byDepth.length - 1; depth > 0; depth--) {
      const hops = byDepth[depth];
      const nearer = depth === 1 ? starts : levels[depth - 2];
      const lowest = new Map<number, number>();
      const offer = (id: number, from: number): void => {
        if (hops.has(id) && from < (lowest.get(id) ?? Infinity)) lowest.set(id, from);
      };
      for (let done = 0; nearer.length > 1 && done < nearer.length;) {
        done = this.expand(nearer, done, offer);
        if (this.needsPause()) await this.deadline.pause();
      }
      const before = (byDepth[depth - 1] ??= new Map());
      for (const hop of hops.values()) {
        const id = lowest.get(hop.id) ?? nearer[0];
        if (!before.has(id)) before.set(id, { id, depth: depth - 1 });
        hop.previous = before.get(id);
      }
    }
    for (const hops of byDepth.slice(1)) {
      for (const hop of hops.values()) hop.first = hop.previous!.first ?? hop;
    }
    return byDepth.reduce((sum, hops) => sum + hops.size, 0);
  }

  /** Visits the neighbours of some more ids. Returns how many ids are done. */
  private expand(
    ids: ArrayLike<number>,
    done: number,
    visit: (id: number, from: number) => void,
  ): number {
    const end = Math.min(done + IDS_BETWEEN_CHECKS, ids.length);
    for (let i = done; i < end; i++) this.adjacency.forEachNeighbour(ids[i], visit);
    this.expanded += end - done;
    return end;
  }

  private needsPause(): boolean {
    if (this.expanded < IDS_BETWEEN_CHECKS) return false;
    this.expanded = 0;
    return this.deadline.needsPause;
  }

  private readonly visit = (id: number): void => {
    const bit = 1 << (id & 31);
    if (this.seen[id >> 5] & bit) return;
    this.seen[id >> 5] |= bit;
    if (this.queued === this.queue.length) this.growQueue();
    this.queue[this.queued++] = id;
  };

  private growQueue(): void {
    const larger = new Int32Array(4 * this.queue.length);
    larger.set(this.queue);
    this.queue = larger;
  }
}
