import { IdSet } from '../../model/IdSet';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import type { Hierarchy } from '../memory/Hierarchy';
import { loadHierarchy } from '../memory/loadStructure';
import { Counterparts } from '../walks/Counterparts';
import type { Effect, Effects } from './Effects';

/** A changed or affected thing as people count them: a dbt node and its table are one. */
export interface Item {
  /** That of the table, where it has two halves. */
  id: number;
  kind: string;
  /** The resources that it stands for, apart from its fields. */
  ids: number[];
  /** Those, and all that its fields stand for. */
  idsWithin: number[];
  /** The strongest and nearest effect on any of its `ids`. */
  effect: Effect;
  /** Whether one of those is among the changed resources. */
  isChanged: boolean;
  /** The ids of its changed and affected fields as items, and how many of them are changed. */
  fieldIds: number[];
  changedFields: number;
}

const IDS_BETWEEN_PAUSES = 5_000;

/**
 * An impact with the two halves of each thing joined, and each field moved into its parent if that is
 * concerned. Fields are most of a large impact, and become objects only when they are asked for.
 */
export class FoldedImpact {
  /** The outermost, with the changed ones, whose owners and users are to be warned too. */
  items: Item[] = [];
  /** Every changed or affected resource. */
  readonly ids: Int32Array;
  /** By id, one more than its index in `concerned`. The lower of two is the stronger or the nearer. */
  private readonly places: Int32Array;

  private constructor(
    private readonly graph: GraphReader,
    private readonly concerned: Effects,
    private readonly hierarchy: Hierarchy,
    private readonly counterparts: Counterparts,
  ) {
    this.ids = concerned.ids;
    this.places = new Int32Array(hierarchy.size);
    this.ids.forEach((id, index) => (this.places[id] = index + 1));
  }

  static async of(graph: GraphReader, effects: Effects): Promise<FoldedImpact> {
    const concerned = effects.withCauses();
    const hierarchy = await loadHierarchy(graph, concerned.ids);
    const counterparts = await new Counterparts(graph).load(concerned.ids);
    graph.budget.hold(concerned.length * BYTES.value + 4 * hierarchy.size);
    return graph.session.inTurn(() =>
      new FoldedImpact(graph, concerned, hierarchy, counterparts).fold(),
    );
  }

  /** The id of the outermost item that stands for a concerned resource. */
  outermostOf(id: number): number {
    const own = this.itemOf(id);
    const holder = this.outermostHolder(own);
    // A metric that lies directly in a project stands for itself.
    return holder && this.kindOf(holder) !== 'container' ? holder : own;
  }

  kindOf(itemId: number): string {
    return this.hierarchy.traitsOf(this.faceOf(itemId)).kind;
  }

  /** The fields of some items, or those of one kind. */
  fieldsOf(items: Item[], kind?: string): Item[] {
    const ids = items.flatMap(({ fieldIds }) =>
      fieldIds.filter((id) => !kind || this.kindOf(id) === kind),
    );
    this.graph.budget.load(ids.length);
    return ids.map((id) => this.toItem(id));
  }

  /** Both halves of all that is wholly affected in either. */
  whollyAffected(): Promise<IdSet> {
    const { session, deadline } = this.graph;
    return session.inTurn(async () => {
      const whole = new IdSet();
      for (let index = 0; index < this.ids.length; index++) {
        if (index % IDS_BETWEEN_PAUSES === 0 && deadline.needsPause) await deadline.pause();
        const { id, extent } = this.concerned.at(index);
        if (extent !== 'WHOLE') break;
        for (const half of this.halvesOf(this.itemOf(id))) whole.add(half);
      }
      return whole;
    });
  }

  private async fold(): Promise<this> {
    const { deadline, budget } = this.graph;
    const items = new Map<number, Item>();
    const folded = new IdSet();
    for (let index = 0; index < this.ids.length; index++) {
      if (index % IDS_BETWEEN_PAUSES === 0 && deadline.needsPause) await deadline.pause();
      const id = this.ids[index];
      const [own, outermost] = [this.itemOf(id), this.outermostOf(id)];
      if (!items.has(outermost)) {
        budget.load(1);
        items.set(outermost, this.toItem(outermost));
      }
      if (own === outermost) continue;
      const item = items.get(outermost)!;
      item.idsWithin.push(id);
      if (folded.has(own)) continue;
      // The changed come first, so a field is met by its changed half if it has one.
      folded.add(own);
      item.fieldIds.push(own);
      if (this.concerned.at(index).depth === 0) item.changedFields++;
    }
    this.items = [...items.values()];
    return this;
  }

  private toItem(id: number): Item {
    const ids = this.halvesOf(id);
    const effect = this.concerned.at(Math.min(...ids.map((half) => this.places[half])) - 1);
    return {
      ...{ id, kind: this.kindOf(id), ids, idsWithin: [...ids], effect },
      ...{ isChanged: effect.depth === 0, fieldIds: [], changedFields: 0 },
    };
  }

  /** The table of a column, or of a field within a struct. 0 for none, and on a cycle of fields. */
  private outermostHolder(itemId: number): number {
    const holderOf = (id: number): number => {
      const holder = this.hierarchy.holderOf(this.faceOf(id));
      return this.places[holder] ? this.itemOf(holder) : 0;
    };
    let passed: Set<number> | undefined;
    for (let item = holderOf(itemId); item && !passed?.has(item); item = holderOf(item)) {
      if (!holderOf(item)) return item;
      (passed ??= new Set()).add(item);
    }
    return 0;
  }

  private itemOf(id: number): number {
    const shown = this.counterparts.shownAs(id);
    return this.places[shown] ? shown : id;
  }

  private halvesOf(itemId: number): number[] {
    const halves = this.counterparts.partsOf(itemId);
    return halves
      .filter((id) => this.places[id] && this.itemOf(id) === itemId)
      .sort((a, b) => a - b);
  }

  /** The half that gives an item its kind and its parent. */
  private faceOf(itemId: number): number {
    return this.itemOf(itemId) === itemId ? itemId : this.halvesOf(itemId)[0];
  }
}
