import type { GraphView } from './GraphView';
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

const MANY_IDS = 2_000;

/** Whether it is quicker to test every row up to the highest of some ids than to look them up. */
export function isDense(ids: Ids): boolean {
  return ids.length > MANY_IDS && ids.length * 10 > highestOf(ids);
}

/** The condition that a column holds one of some ids. */
export function isAmong(column: Sql, ids: Ids): Sql {
  return isDense(ids) ? IdSet.of(ids).holds(column) : sql`${column} = ANY(${idArray(ids)})`;
}

export function selectIds(ids: Ids): Sql {
  return sql`SELECT unnest(${idArray(ids)})`;
}

/**
 * A subquery of the resources whose ids a statement selects. The ids pass through an array, whose
 * size the planner cannot see, so it looks them up in the primary key.
 */
export function lookUp(ids: Sql, { resources }: GraphView): Sql {
  return sql`(SELECT * FROM ${resources} AS resource WHERE id = ANY(ARRAY(${ids})) OFFSET 0)`;
}

/** As text, which the driver passes on as it is. It takes ten times as long over a list. */
export function idArray(ids: Ids): Sql {
  return sql`${`{${ids.join()}}`}::int[]`;
}

function highestOf(ids: Ids): number {
  let highest = 0;
  for (let i = 0; i < ids.length; i++) if (ids[i] > highest) highest = ids[i];
  return highest;
}
