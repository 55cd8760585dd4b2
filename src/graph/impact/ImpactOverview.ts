import { z } from 'zod';
import { IdSet } from '../../model/IdSet';
import { compareText } from '../../util/lists';
import { once } from '../../util/once';
import type { GraphReader } from '../GraphReader';
import { type Lazy, type LazyList, Pager, type PageRequest } from '../paging';
import { filterResources } from '../resources/filterResources';
import { findResource } from '../resources/findResource';
import type { Count } from '../resources/ResourceList';
import { loadResource, type ResourceNode } from '../resources/ResourceNode';
import type { List } from '../runs/runs';
import { lazyPath } from '../walks/listLineage';
import { Audience, type Notice, type PeopleRequest, type Person } from './Audience';
import { type Effects, EXTENTS } from './Effects';
import { findUnseen } from './findUnseen';
import { FoldedImpact, type Item } from './FoldedImpact';

export interface Change {
  effects: Effects;
  days: number;
  /** The gate has already left out what is only the change itself. */
  ofDryRun: boolean;
}

export interface ItemRequest extends PageRequest {
  kind?: string | null;
  dashboards: boolean;
  extent?: string | null;
  person?: string | null;
  within?: string | null;
  eql?: string | null;
}

export interface ExplainedItem {
  node: Lazy<ResourceNode>;
  extent: string;
  changed: boolean;
  path: LazyList<ResourceNode>;
  affectedFields: number;
  owners: string[];
  uses: number;
  userCount: number;
}

type Explained<Row, Field extends string, Value> = List<(Row & Record<Field, () => Value>)[]>;

const int = z.int32();
const pager = new Pager<number[]>('impact items', z.tuple([int, int, int, int, int]));

/** An impact as people read it: things and not their parts, each with whom to tell. */
export class ImpactOverview {
  private readonly byId: Map<number, Item>;
  /** Those that are more than the change itself. */
  private readonly affected: Item[];

  private constructor(
    private readonly graph: GraphReader,
    private readonly change: Change,
    private readonly folded: FoldedImpact,
    private readonly audience: Audience,
  ) {
    this.byId = new Map(folded.items.map((item) => [item.id, item]));
    const affectedIds = IdSet.of(change.effects.ids);
    this.affected = folded.items.filter((item) =>
      change.ofDryRun ? item.idsWithin.some((id) => affectedIds.has(id)) : !isOnlyTheChange(item),
    );
  }

  static async of(graph: GraphReader, change: Change): Promise<ImpactOverview> {
    const folded = await FoldedImpact.of(graph, change.effects);
    return new ImpactOverview(graph, change, folded, await Audience.of(graph, folded, change.days));
  }

  /** Fields count too, though `items` lists them only when asked to. */
  readonly countsByKind = once(() => {
    const counts = new Map<string, number>();
    const count = (kind: string): unknown => counts.set(kind, (counts.get(kind) ?? 0) + 1);
    for (const { kind, fieldIds } of this.affected) {
      count(kind);
      for (const id of fieldIds) count(this.folded.kindOf(id));
    }
    return toCounts(counts);
  });

  /** Dashboards first, then the most used, the strongest and the nearest. */
  async items(request: ItemRequest): Promise<List<ExplainedItem[]>> {
    const after = pager.start(request);
    const matches = await this.matching(request);
    return this.graph.session.inTurn(async () => {
      const due = matches
        .map((item) => ({ item, key: this.sortKey(item) }))
        .filter(({ key }) => !after || compareKeys(key, after) > 0)
        .sort((a, b) => compareKeys(a.key, b.key));
      const { items, pageInfo } = pager.cut(due, request, ({ key }) => key);
      this.graph.budget.load(items.length);
      const nodes = items.map(({ item }) => this.explain(item));
      return { nodes, pageInfo, totalCount: async () => matches.length };
    });
  }

  async people(request: PeopleRequest): Promise<Explained<Person, 'topItems', ExplainedItem[]>> {
    const keys = this.folded.items.map((item) => this.sortKey(item)).sort(compareKeys);
    const page = await this.audience.people(
      request,
      keys.map((key) => key.at(-1)!),
    );
    const nodes = page.nodes.map((it) => ({
      ...it,
      topItems: () => it.topIds.map((id) => this.explain(this.byId.get(id)!)),
    }));
    return { ...page, nodes };
  }

  async notices(request: PageRequest): Promise<Explained<Notice, 'item', ExplainedItem>> {
    const page = await this.audience.notices(
      request,
      this.affected.map(({ id }) => id),
    );
    const nodes = page.nodes.map((it) => ({
      ...it,
      item: () => this.explain(this.byId.get(it.itemId)!),
    }));
    return { ...page, nodes };
  }

  readonly blindSpots = once(() => findUnseen(this.graph, this.folded));

  private async matching(request: ItemRequest): Promise<Item[]> {
    const { kind, dashboards, extent, eql } = request;
    const kept = await filterResources(this.graph, { eql }, async () => this.change.effects.ids);
    return (await this.candidates(request)).filter(
      (item) =>
        (!kind || item.kind === kind) &&
        (dashboards || item.kind !== 'dashboard') &&
        (!extent || item.effect.extent === extent) &&
        (!kept || item.idsWithin.some((id) => kept.has(id))),
    );
  }

  private async candidates({ kind, person, within }: ItemRequest): Promise<Item[]> {
    const items = person
      ? (await this.audience.itemsOf(person)).map((id) => this.byId.get(id)!)
      : this.affected;
    if (!within) return kind ? items.concat(this.folded.fieldsOf(items, kind)) : items;
    const holder = await findResource(this.graph, within);
    const item = items.find(({ ids }) => holder && ids.includes(holder.id));
    return item ? this.folded.fieldsOf([item]) : [];
  }

  private sortKey({ id, kind, effect }: Item): number[] {
    const uses = this.audience.usage.get(id)?.uses ?? 0;
    return [kind === 'dashboard' ? 0 : 1, -uses, EXTENTS.indexOf(effect.extent), effect.depth, id];
  }

  private explain(item: Item): ExplainedItem {
    const { id, effect, fieldIds } = item;
    return {
      node: () => loadResource(this.graph, id),
      extent: effect.extent,
      changed: isOnlyTheChange(item),
      path: lazyPath(this.graph, effect),
      affectedFields: fieldIds.length,
      owners: this.audience.owners.get(id) ?? [],
      uses: 0,
      userCount: 0,
      ...this.audience.usage.get(id),
    };
  }
}

/** A changed model with its table, or a table of which only the changed columns are concerned. */
function isOnlyTheChange({ isChanged, effect, fieldIds, changedFields }: Item): boolean {
  if (isChanged) return true;
  return effect.extent === 'PARTIAL' && changedFields > 0 && changedFields === fieldIds.length;
}

/** Most first. */
export function toCounts(counts: Map<string, number>): Count[] {
  return [...counts]
    .map(([value, count]) => ({ value, count }))
    .sort((a, b) => b.count - a.count || compareText(a.value, b.value));
}

export function compareKeys(a: number[], b: number[]): number {
  const differing = a.findIndex((part, i) => part !== b[i]);
  return differing < 0 ? 0 : a[differing] - b[differing];
}
