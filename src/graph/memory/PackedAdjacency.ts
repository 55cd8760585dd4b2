import { groupBy } from '../../util/lists';
import type { Adjacency } from '../walks/Adjacency';

/** An edge that is added (+1) or removed (-1). */
export type Change = [near: number, far: number, change: number];

/**
 * Neighbour lists packed end to end in one array. A list that changes afterwards moves to a map.
 * An edge appears once for each claim that states it, so closing one claim leaves the others.
 */
export class PackedAdjacency implements Adjacency {
  static readonly EMPTY = PackedAdjacency.of(new Int32Array(), new Int32Array());

  private constructor(
    readonly size: number,
    /** The list of an id runs from its offset to the next id's. */
    private readonly offsets: Int32Array,
    private readonly targets: Int32Array,
    private readonly patched: ReadonlyMap<number, number[]>,
  ) {}

  /** Edge i leads from `nears[i]` to `fars[i]`. */
  static of(nears: Int32Array, fars: Int32Array): PackedAdjacency {
    let highest = 0;
    for (let i = 0; i < nears.length; i++) highest = Math.max(highest, nears[i], fars[i]);
    const offsets = new Int32Array(highest + 2);
    const targets = new Int32Array(fars.length);
    // A counting sort: each offset starts at its list's end, and filling the list moves it back.
    for (let i = 0; i < nears.length; i++) offsets[nears[i]]++;
    for (let id = 1; id < offsets.length; id++) offsets[id] += offsets[id - 1];
    for (let i = 0; i < nears.length; i++) targets[--offsets[nears[i]]] = fars[i];
    return new PackedAdjacency(highest + 1, offsets, targets, new Map());
  }

  forEachNeighbour(id: number, visit: (neighbour: number, id: number) => void): void {
    const { offsets, targets, patched } = this;
    const list = patched.size > 0 && patched.get(id);
    if (list) for (const neighbour of list) visit(neighbour, id);
    else if (id + 1 < offsets.length) {
      for (let i = offsets[id]; i < offsets[id + 1]; i++) visit(targets[i], id);
    }
  }

  hasNeighbours(id: number): boolean {
    const { offsets, patched } = this;
    const list = patched.size > 0 && patched.get(id);
    return list ? list.length > 0 : id + 1 < offsets.length && offsets[id] < offsets[id + 1];
  }

  /** The ids that have a neighbour, and perhaps some that had one. */
  nears(): number[] {
    const { offsets, patched } = this;
    const ids = [...patched.keys()];
    for (let id = 0; id + 1 < offsets.length; id++) if (offsets[id] < offsets[id + 1]) ids.push(id);
    return ids;
  }

  /** Returns a changed copy, which shares all the lists that stay as they are. */
  with(changes: Change[]): PackedAdjacency {
    if (changes.length === 0) return this;
    const patched = new Map(this.patched);
    for (const [near, own] of groupBy(changes, ([near]) => near)) {
      patched.set(near, this.changedList(near, own));
    }
    const size = changes.reduce((size, [, far]) => Math.max(size, far + 1), this.size);
    return new PackedAdjacency(size, this.offsets, this.targets, patched);
  }

  private changedList(id: number, changes: Change[]): number[] {
    const list: number[] = [];
    const removals = new Map<number, number>();
    for (const [, far, change] of changes) {
      if (change > 0) list.push(far);
      else removals.set(far, (removals.get(far) ?? 0) + 1);
    }
    this.forEachNeighbour(id, (far) => {
      const due = removals.get(far);
      if (due) removals.set(far, due - 1);
      else list.push(far);
    });
    return list;
  }
}
