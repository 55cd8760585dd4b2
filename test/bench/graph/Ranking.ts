import assert from 'node:assert/strict';

/** A URI, and what gives it its place. */
export type Ranked = [uri: string, rank: string | number];

const PAGE = 100;

/** The first two pages of a list. The server breaks ties by its own ids, so any order of them passes. */
export class Ranking {
  private readonly ranks = new Map<Ranked[0], Ranked[1]>();

  constructor(
    readonly total: number,
    inOrder: Iterable<Ranked>,
  ) {
    let previous: Ranked[1];
    for (const [uri, rank] of inOrder) {
      if (this.ranks.size >= 2 * PAGE && rank !== previous) break;
      this.ranks.set(uri, rank);
      previous = rank;
    }
  }

  check(total: number, items: Ranked[], pages = 1) {
    assert.equal(total, this.total);
    assert.deepEqual(
      items.map(([, rank]) => rank),
      [...this.ranks.values()].slice(0, pages * PAGE),
    );
    for (const [uri, rank] of items) assert.equal(rank, this.ranks.get(uri), uri);
    assert.equal(new Map(items).size, items.length);
  }
}
