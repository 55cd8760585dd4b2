import type { Adjacency } from './Adjacency';

/**
 * Neighbour lists packed end to end in one array. A list that changes afterwards moves to a map.
 * An edge appears once for each claim that states it, so closing one claim leaves the others.
 */
export class PackedAdjacency implements Adjacency {
  size: number;
  /** The list of an id runs from its offset to the next id's. */
  private readonly offsets: Int32Array;
  private readonly targets: Int32Array;
  private readonly patched = new Map<number, number[]>();

  /** Edge i leads from `nears[i]` to `fars[i]`. */
  constructor(nears: Int32Array, fars: Int32Array) {
    let highest = 0;
    for (let i = 0; i < nears.length; i++) highest = Math.max(highest, nears[i], fars[i]);
    this.size = highest + 1;
    const offsets = (this.offsets = new Int32Array(this.size + 1));
    const targets = (this.targets = new Int32Array(fars.length));
    // A counting sort: each offset starts at its list's end, and filling the list moves it back.
    for (let i = 0; i < nears.length; i++) offsets[nears[i]]++;
    for (let id = 1; id < offsets.length; id++) offsets[id] += offsets[id - 1];
    for (let i = 0; i < nears.length; i++) targets[--offsets[nears[i]]] = fars[i];
  }

  forEachNeighbour(id: number, visit: (neighbour: number, id: number) => void): void {
    const { offsets, targets, patched } = this;
    const list = patched.size > 0 && patched.get(id);
    if (list) for (const neighbour of list) visit(neighbour, id);
    else if (id + 1 < offsets.length) {
      for (let i = offsets[id]; i < offsets[id + 1]; i++) visit(targets[i], id);
    }
  }

  /** Adds (+1) and removes (-1) edges. */
  patch(changes: [near: number, far: number, change: number][]): void {
    for (const [near, far, change] of changes) {
      const list = this.patched.get(near) ?? this.packedList(near);
      this.patched.set(near, list);
      if (change > 0) list.push(far);
      else list.splice(list.indexOf(far), 1);
      this.size = Math.max(this.size, far + 1);
    }
  }

  private packedList(id: number): number[] {
    const list: number[] = [];
    this.forEachNeighbour(id, (neighbour) => list.push(neighbour));
    return list;
  }
}
