import { sql, type Sql } from './sql';

/** Ids of resources. */
export type Ids = number[] | Int32Array;

/** A set with one bit for each id up to its highest. Ids are dense, so a million take 125 kB. */
export class IdSet {
  private bits = new Uint8Array(64);

  static of(ids: Ids): IdSet {
    const set = new IdSet();
    for (let i = 0; i < ids.length; i++) set.add(ids[i]);
    return set;
  }

  get bytes(): number {
    return this.bits.length;
  }

  has(id: number): boolean {
    return id >> 3 < this.bits.length && (this.bits[id >> 3] & (1 << (id & 7))) !== 0;
  }

  add(id: number): void {
    if (id >> 3 >= this.bits.length) {
      const larger = new Uint8Array(Math.ceil(1.25 * ((id >> 3) + 1)));
      larger.set(this.bits);
      this.bits = larger;
    }
    this.bits[id >> 3] |= 1 << (id & 7);
  }

  /** The condition that an id is in it. That is quick to test, but an index can only stop at the highest. */
  holds(id: Sql): Sql {
    const last = 8 * this.bits.length - 1;
    const bits = Buffer.from(this.bits.buffer);
    return sql`(${id} <= ${last}::int AND get_bit(${bits}::bytea, least(${id}, ${last}::int)) = 1)`;
  }
}
