import type { Queryable } from '../../db/Database';
import { sql, type Sql } from '../../db/sql';
import { IdSet } from '../../model/IdSet';
import { FIELD_TYPES, kindOf, kindOfType } from '../../model/kinds';
import { toIds } from '../walks/readPairs';
import { type Change, PackedAdjacency } from './PackedAdjacency';

/** What sort of resource something is. Very many share each. */
export interface Traits {
  type: string;
  kind: string;
  /** The kind that its type gives, which a source may have overridden. */
  kindOfType: string;
  isField: boolean;
  observed: boolean;
  /** False once it is retired. */
  present: boolean;
}

/** Resources that have the same traits, each beside its parent's id or 0. */
export interface Alike {
  traits: Traits;
  ids: Int32Array;
  parentIds: Int32Array;
}

/** Reads the rows of `resource` that `rows` selects. */
export async function readAlike(db: Queryable, rows: Sql): Promise<Alike[]> {
  const groups = await db.query<Traits & Record<'ids' | 'parents', Buffer>>(sql`
    SELECT *, ${kindOfType(sql`it.type`)} AS "kindOfType", type = ANY(${FIELD_TYPES}) AS "isField"
    FROM (
      SELECT type, ${kindOf()} AS kind, observed, retired_at IS NULL AS present,
             string_agg(int4send(id), '') AS ids,
             string_agg(int4send(coalesce(parent_id, 0)), '') AS parents
      FROM (${rows}) AS resource GROUP BY 1, 2, 3, 4
    ) AS it`);
  return groups.map(({ ids, parents, ...traits }) => ({
    traits,
    ids: toIds(ids),
    parentIds: toIds(parents),
  }));
}

const UNKNOWN: Traits = {
  ...{ type: '', kind: '', kindOfType: '' },
  ...{ isField: false, observed: false, present: false },
};

interface Packed {
  traits: Traits[];
  traitIndexes: Int32Array;
  parentIds: Int32Array;
  /** In any of the copies that share this. It is asked sooner than a map. */
  everPatched: IdSet;
}

/** The traits and the parent of each resource, in arrays by id. One that changes afterwards moves to a map. */
export class Hierarchy {
  static readonly EMPTY = Hierarchy.of([], 0);

  private constructor(
    /** Above every id. */
    readonly size: number,
    /** Those that are present. */
    readonly children: PackedAdjacency,
    private readonly packed: Packed,
    private readonly patched: ReadonlyMap<number, { traits: Traits; parentId: number }>,
  ) {}

  static of(groups: Alike[], highestId: number): Hierarchy {
    const size = highestId + 1;
    const [traitIndexes, parentIds] = [new Int32Array(size), new Int32Array(size)];
    const [holders, held] = [new Int32Array(size), new Int32Array(size)];
    let links = 0;
    groups.forEach((group, index) => {
      group.ids.forEach((id, i) => {
        traitIndexes[id] = index + 1;
        parentIds[id] = group.parentIds[i];
        if (!group.traits.present || !parentIds[id]) return;
        holders[links] = parentIds[id];
        held[links++] = id;
      });
    });
    const children = PackedAdjacency.of(holders.subarray(0, links), held.subarray(0, links));
    const traits = [UNKNOWN, ...groups.map((it) => it.traits)];
    return new Hierarchy(
      size,
      children,
      { traits, traitIndexes, parentIds, everPatched: new IdSet() },
      new Map(),
    );
  }

  traitsOf(id: number): Traits {
    const { packed, patched } = this;
    const patch = packed.everPatched.has(id) && patched.get(id);
    if (patch) return patch.traits;
    return packed.traits[id < packed.traitIndexes.length ? packed.traitIndexes[id] : 0];
  }

  /** 0 for none. */
  parentOf(id: number): number {
    const { packed, patched } = this;
    const patch = packed.everPatched.has(id) && patched.get(id);
    if (patch) return patch.parentId;
    return id < packed.parentIds.length ? packed.parentIds[id] : 0;
  }

  /** The parent of a field, and 0 for anything else. */
  holderOf(id: number): number {
    return this.traitsOf(id).isField ? this.parentOf(id) : 0;
  }

  /** Returns a copy in which some resources are added or changed. */
  with(groups: Alike[]): Hierarchy {
    if (groups.length === 0) return this;
    const patched = new Map(this.patched);
    const moves: Change[] = [];
    let { size } = this;
    for (const { traits, ids, parentIds } of groups) {
      ids.forEach((id, i) => {
        const from = this.traitsOf(id).present ? this.parentOf(id) : 0;
        const to = traits.present ? parentIds[i] : 0;
        if (from && from !== to) moves.push([from, id, -1]);
        if (to && from !== to) moves.push([to, id, 1]);
        patched.set(id, { traits, parentId: parentIds[i] });
        this.packed.everPatched.add(id);
        size = Math.max(size, id + 1);
      });
    }
    return new Hierarchy(size, this.children.with(moves), this.packed, patched);
  }
}
