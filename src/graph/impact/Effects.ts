import type { Ids } from '../../model/IdSet';

/** Strongest first. */
export const EXTENTS = ['WHOLE', 'PARTIAL', 'POSSIBLE'] as const;

export type Extent = (typeof EXTENTS)[number];

export interface Effect {
  readonly id: number;
  readonly extent: Extent;
  /** Hops from a changed resource, which has 0 and no effect before it. */
  readonly depth: number;
  readonly previous?: Effect;
  /** The changed resource that those hops start from. */
  readonly originId: number;
}

const ID = 0;
const EXTENT = 1;
const DEPTH = 2;
const CAUSE = 3;
const ORIGIN = 4;
const WIDTH = 5;

/** Effects as rows of numbers, since a hub has most of a million. The changed resources come first. */
export class EffectTable {
  /** What a row takes at most, here and in a list of them. */
  static readonly ROW_BYTES = 40;

  length = 0;
  private cells = new Int32Array(WIDTH * 64);

  /** `cause` is the row of the effect before it. Returns the new row. */
  add(id: number, extent: Extent, cause?: number): number {
    const start = WIDTH * this.length;
    if (start === this.cells.length) {
      const larger = new Int32Array(WIDTH * Math.ceil(1.5 * this.length));
      larger.set(this.cells);
      this.cells = larger;
    }
    this.cells[start + ID] = id;
    this.cells[start + EXTENT] = EXTENTS.indexOf(extent);
    this.cells[start + DEPTH] = cause === undefined ? 0 : this.depthOf(cause) + 1;
    this.cells[start + CAUSE] = cause ?? -1;
    this.cells[start + ORIGIN] = cause === undefined ? id : this.originOf(cause);
    return this.length++;
  }

  idOf(row: number): number {
    return this.cells[WIDTH * row + ID];
  }

  extentOf(row: number): Extent {
    return EXTENTS[this.cells[WIDTH * row + EXTENT]];
  }

  depthOf(row: number): number {
    return this.cells[WIDTH * row + DEPTH];
  }

  causeOf(row: number): number | undefined {
    return this.depthOf(row) > 0 ? this.cells[WIDTH * row + CAUSE] : undefined;
  }

  originOf(row: number): number {
    return this.cells[WIDTH * row + ORIGIN];
  }

  /** Orders rows by depth, and then by id. */
  readonly nearestFirst = (a: number, b: number): number =>
    this.depthOf(a) - this.depthOf(b) || this.idOf(a) - this.idOf(b);
}

class TableRow implements Effect {
  readonly id: number;
  readonly extent: Extent;
  readonly depth: number;
  readonly originId: number;

  constructor(
    private readonly table: EffectTable,
    private readonly row: number,
  ) {
    this.id = table.idOf(row);
    this.extent = table.extentOf(row);
    this.depth = table.depthOf(row);
    this.originId = table.originOf(row);
  }

  get previous(): Effect | undefined {
    const cause = this.table.causeOf(this.row);
    return cause === undefined ? undefined : new TableRow(this.table, cause);
  }
}

/** Some rows of a table: strongest first, then nearest first, then by id. It never changes. */
export class Effects {
  static readonly NONE = new Effects(new EffectTable(), new Int32Array());

  readonly ids: Int32Array;

  constructor(
    private readonly table: EffectTable,
    private readonly rows: Int32Array,
  ) {
    this.ids = new Int32Array(rows.length);
    for (let i = 0; i < rows.length; i++) this.ids[i] = table.idOf(rows[i]);
  }

  get length(): number {
    return this.rows.length;
  }

  get bytes(): number {
    return this.table.length * EffectTable.ROW_BYTES;
  }

  at(index: number): Effect {
    return new TableRow(this.table, this.rows[index]);
  }

  *[Symbol.iterator](): Iterator<Effect> {
    for (let index = 0; index < this.length; index++) yield this.at(index);
  }

  filter(keep: (id: number, index: number) => boolean): Effects {
    const kept = new Int32Array(this.length);
    let count = 0;
    for (let i = 0; i < this.length; i++) if (keep(this.ids[i], i)) kept[count++] = this.rows[i];
    return new Effects(this.table, kept.slice(0, count));
  }

  /** The first `count` that are due. Once one is, all after it must be. */
  first(count: number, isDue: (effect: Effect) => boolean): Effect[] {
    let [start, end] = [0, this.length];
    while (start < end) {
      const middle = (start + end) >> 1;
      if (isDue(this.at(middle))) end = middle;
      else start = middle + 1;
    }
    return [...new Effects(this.table, this.rows.subarray(start, start + count))];
  }

  /** The same, led by the changed resources themselves, or by those of them that are among some ids. */
  withCauses(among?: Ids): Effects {
    const { table, rows } = this;
    const wanted = among && new Set(among);
    const causes: number[] = [];
    for (let row = 0; row < table.length && table.depthOf(row) === 0; row++) {
      if (!wanted || wanted.has(table.idOf(row))) causes.push(row);
    }
    const firstEffect = rows.findIndex((row) => table.depthOf(row) > 0);
    const effects = rows.subarray(firstEffect < 0 ? rows.length : firstEffect);
    const all = new Int32Array(causes.length + effects.length);
    all.set(causes);
    all.set(effects, causes.length);
    return new Effects(table, all);
  }
}
