import fc from 'fast-check';
import { Deadline } from '../../src/db/Deadline';
import { firstByRank } from '../../src/graph/paging';
import { PackedAdjacency } from '../../src/graph/memory/PackedAdjacency';
import { type Hop, Walker } from '../../src/graph/walks/Walker';
import { times } from '../support/times';

const id = fc.integer({ min: 1, max: 40 });
const edges = fc.array(fc.tuple(id, id), { maxLength: 120, size: 'max' });
const pack = (list) =>
  PackedAdjacency.of(
    Int32Array.from(list, ([near]) => near),
    Int32Array.from(list, ([, far]) => far),
  );
const ascending = (ids) => [...ids].sort((a, b) => a - b);
const neighbours = (adjacency, near) => {
  const found = [];
  adjacency.forEachNeighbour(near, (far) => found.push(far));
  return ascending(found);
};

test('a patched adjacency equals one packed afresh, and leaves the earlier one as it was', () => {
  const property = fc.property(edges, edges, edges, (kept, removed, added) => {
    const before = pack([...kept, ...removed]);
    const after = before
      .with(added.map(([near, far]) => [near, far, 1]))
      .with(removed.map(([near, far]) => [near, far, -1]));
    const lists = (adjacency) => times(42, (near) => neighbours(adjacency, near));
    expect(lists(after)).toEqual(lists(pack([...kept, ...added])));
    expect(lists(before)).toEqual(lists(pack([...kept, ...removed])));
  });
  fc.assert(property, { seed: 1 });
});

test('a walk finds each id at its least depth, through the lowest id that leads to it', async () => {
  const property = fc.asyncProperty(edges, fc.array(id, { maxLength: 3 }), async (list, starts) => {
    const walker = new Walker(pack(list), new Deadline(60));
    for (const start of starts) {
      const paths = new Map<number, number[]>();
      for (let frontier = [[start]]; frontier.length > 0;) {
        const next = [];
        for (const path of frontier.sort((a, b) => a.at(-1) - b.at(-1))) {
          for (const [near, far] of list) {
            if (near === path.at(-1) && !paths.has(far))
              next.push(paths.set(far, [...path, far]).get(far));
          }
        }
        frontier = next;
      }

      const reach = await walker.walk([start], Infinity);
      const hops: Hop[] = reach.levels.flatMap((level, i) =>
        [...level].map((id) => ({ id, depth: i + 1 })),
      );
      await walker.trace(reach, hops);
      const pathTo = (hop) => (hop ? [...pathTo(hop.previous), hop.id] : []);
      expect(new Map(hops.map((hop) => [hop.id, pathTo(hop)]))).toEqual(paths);
      for (const hop of hops) expect(hop.first.id).toBe(paths.get(hop.id)[1]);
    }
  });
  await fc.assert(property, { seed: 2 });
});

test('a long walk stops once its deadline has been cancelled', async () => {
  const ids = new Int32Array(2_000_000).map((_, n) => n);
  const chain = PackedAdjacency.of(ids.subarray(0, -1), ids.subarray(1));
  const deadline = new Deadline(60);
  setImmediate(() => deadline.cancel(new Error('The client left.')));
  await expect(new Walker(chain, deadline).walk([0], Infinity)).rejects.toThrow('The client left.');
});

test('the first items by rank are those that a whole sort gives', () => {
  const items = fc.uniqueArray(fc.record({ id, rank: fc.nat(3) }), {
    selector: (it) => it.id,
    size: 'medium',
  });
  const property = fc.property(items, fc.integer({ min: 1, max: 30 }), (all, count) => {
    const sorted = all.toSorted((a, b) => a.rank - b.rank || a.id - b.id);
    expect(firstByRank(all, (it) => it.rank, count)).toEqual(sorted.slice(0, count));
  });
  fc.assert(property, { seed: 3 });
});
