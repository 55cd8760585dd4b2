import { z } from 'zod';
import { sql } from '../../db/sql';
import { quote, UserError } from '../../model/errors';
import { IdSet } from '../../model/IdSet';
import { isAmong } from '../../model/idsInSql';
import { once } from '../../util/once';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { HIGHEST_COUNT, listUsersOfAny, type UsageTotal } from '../listUsage';
import { loadHierarchy } from '../memory/loadStructure';
import { type Lazy, type LazyList, Pager, type PageRequest } from '../paging';
import { filterResources, readTypes, type ResourceFilter } from '../resources/filterResources';
import { findResource } from '../resources/findResource';
import { type Connection, type Count, toConnection } from '../resources/ResourceList';
import type { ResourceNode } from '../resources/ResourceNode';
import { readEql } from '../search/readEql';
import { inWindow } from '../timeframe';
import { Counterparts } from '../walks/Counterparts';
import { lazyPath } from '../walks/listLineage';
import { readPairs } from '../walks/readPairs';
import { readOwners } from './Audience';
import { type Effect, type Effects, EXTENTS } from './Effects';
import { compareKeys, ImpactOverview, toCounts } from './ImpactOverview';
import { spreadImpact } from './spreadImpact';

export type ExplainedEffect = Pick<Effect, 'id' | 'extent' | 'depth'> & {
  path: LazyList<ResourceNode>;
  uses: Lazy<number>;
  affectedFields: Lazy<number>;
};

export interface AffectedRequest extends ResourceFilter, PageRequest {
  /** False leaves out columns and other fields. */
  fields?: boolean | null;
  byUse?: boolean | null;
  /** A dbt node and its table are one, shown as the table. */
  merged?: boolean | null;
}

type SortKey = number[];

const int = z.int32();
const PAGERS = {
  byExtent: new Pager<SortKey>('impact', z.tuple([int, int, int])),
  byUse: new Pager<SortKey>('impact by use', z.tuple([int, int, int, int, int])),
};

/** What a change to some resources affects, and whom it concerns. */
export class ImpactAnalysis {
  constructor(
    private readonly graph: GraphReader,
    private readonly effects: Effects,
    private readonly days: number,
    private readonly ofDryRun = true,
  ) {}

  /** An unknown URI is an error: a misspelt one must not pass for a change that harms nothing. */
  static async of(graph: GraphReader, uris: string[], days: number): Promise<ImpactAnalysis> {
    graph.budget.hold(uris.length * BYTES.lookUp.object);
    const changedIds = await Promise.all(
      uris.map(async (uri) => {
        const resource = await findResource(graph, uri);
        if (resource) return resource.id;
        throw new UserError(`There is no resource ${quote(uri)}.`, 'NOT_FOUND');
      }),
    );
    const effects = await spreadImpact(graph, changedIds);
    return new ImpactAnalysis(graph, effects, days, false);
  }

  readonly overview = once(() => {
    const { graph, effects, days, ofDryRun } = this;
    return ImpactOverview.of(graph, { effects, days, ofDryRun });
  });

  /** Strongest first, then nearest first. `byUse` puts dashboards before that, and then the most used. */
  async affected(request: AffectedRequest): Promise<Connection<ExplainedEffect>> {
    const pager = request.byUse ? PAGERS.byUse : PAGERS.byExtent;
    const after = pager.start(request);
    const { graph } = this;
    return graph.session.inTurn(async () => {
      const matches = await this.matching(request);
      const [size, keyOf] = [request.first + 1, request.byUse ? await this.keyByUse() : sortKey];
      const isDue = (effect: Effect): boolean => !after || compareKeys(keyOf(effect), after) > 0;
      const candidates = request.byUse
        ? await this.firstByUse(matches, keyOf, isDue, size)
        : matches.first(size, isDue);
      const page = pager.cut(
        candidates.map((it) => this.explain(it)),
        request,
        keyOf,
      );
      graph.budget.load(page.items.length);
      return toConnection(graph, matches.length, page);
    });
  }

  private async matching(request: AffectedRequest): Promise<Effects> {
    const { types, eql, fields, merged } = request;
    if (!types && !eql && fields !== false && !merged) return this.effects;
    // What is wrong with the query shows first, as in any other list.
    await readEql(this.graph, eql);
    const hierarchy = await this.hierarchy();
    let { effects } = this;
    if (fields === false) effects = effects.filter((id) => !hierarchy.traitsOf(id).isField);
    if (merged) return this.matchingMerged(effects, request);

    const wanted = new Set(await readTypes(this.graph, request));
    if (types) effects = effects.filter((id) => wanted.has(hierarchy.traitsOf(id).type));
    const kept = await filterResources(this.graph, { eql }, async () => effects.ids);
    return kept ? effects.filter((id) => kept.has(id)) : effects;
  }

  /** A dbt node is left out if its table is concerned, and the filter may pass either. */
  private async matchingMerged(effects: Effects, filter: ResourceFilter): Promise<Effects> {
    const counterparts = await this.counterparts();
    const concerned = IdSet.of(this.concernedIds());
    const shown = effects.filter(
      (id) => counterparts.shownAs(id) === id || !concerned.has(counterparts.shownAs(id)),
    );
    const kept = await filterResources(this.graph, filter, async () =>
      [...shown.ids].flatMap((id) => counterparts.partsOf(id)),
    );
    return kept ? shown.filter((id) => counterparts.partsOf(id).some((it) => kept.has(it))) : shown;
  }

  private explain(effect: Effect): ExplainedEffect {
    const { id, extent, depth } = effect;
    return {
      ...{ id, extent, depth },
      path: lazyPath(this.graph, effect),
      uses: async () => (await this.uses()).get(id) ?? 0,
      affectedFields: async () => (await this.fieldCounts()).get(id) ?? 0,
    };
  }

  private async keyByUse(): Promise<(effect: Placed) => SortKey> {
    const [uses, isDashboard] = [await this.uses(), await this.isDashboard()];
    return (it) => [isDashboard(it.id) ? 0 : 1, -(uses.get(it.id) ?? 0), ...sortKey(it)];
  }

  /** Only the used and the dashboards need sorting, and they are few. */
  private async firstByUse(
    effects: Effects,
    keyOf: (effect: Effect) => SortKey,
    isDue: (effect: Effect) => boolean,
    size: number,
  ): Promise<Effect[]> {
    const [uses, isDashboard] = [await this.uses(), await this.isDashboard()];
    const leads = (id: number): boolean => uses.has(id) || isDashboard(id);
    const leading = [...effects.filter(leads)]
      .filter(isDue)
      .map((effect) => ({ effect, key: keyOf(effect) }))
      .sort((a, b) => compareKeys(a.key, b.key))
      .slice(0, size)
      .map(({ effect }) => effect);
    return leading.concat(effects.filter((id) => !leads(id)).first(size - leading.length, isDue));
  }

  private async isDashboard(): Promise<(id: number) => boolean> {
    const hierarchy = await this.hierarchy();
    return (id) =>
      hierarchy.traitsOf(id).kind === 'dashboard' && hierarchy.traitsOf(id).type !== 'column';
  }

  private readonly hierarchy = once(() => loadHierarchy(this.graph, this.effects.ids));

  private readonly counterparts = once(() => new Counterparts(this.graph).load(this.effects.ids));

  /** By id, for the affected that were used. */
  private readonly uses = once(async () => {
    const [ids, counts] = await readPairs(
      this.graph,
      sql`
        SELECT resource_id, least(sum(count), ${HIGHEST_COUNT})::int FROM usage
        WHERE ${isAmong(sql`resource_id`, this.effects.ids)} AND ${inWindow(this.graph, this.days)}
        GROUP BY resource_id`,
    );
    this.graph.budget.hold(ids.length * BYTES.item);
    return new Map([...ids].map((id, i) => [id, counts[i]]));
  });

  /** By the id of their parent. */
  private readonly fieldCounts = once(async () => {
    const hierarchy = await this.hierarchy();
    return this.countBy((id) => hierarchy.holderOf(id));
  });

  async countsByType(): Promise<Count[]> {
    const hierarchy = await this.hierarchy();
    return toCounts(await this.countBy((id) => hierarchy.traitsOf(id).type));
  }

  private countBy<Key>(keyOf: (id: number) => Key): Promise<Map<Key, number>> {
    return this.graph.session.inTurn(async () => {
      const counts = new Map<Key, number>();
      const { ids } = this.effects;
      // Neighbours mostly have the same key, and are counted together.
      for (let start = 0, end = 0; start < ids.length; start = end) {
        const key = keyOf(ids[end++]);
        while (end < ids.length && keyOf(ids[end]) === key) end++;
        counts.set(key, (counts.get(key) ?? 0) + end - start);
      }
      this.graph.budget.hold(counts.size * BYTES.item);
      return counts;
    });
  }

  users({ first, after }: PageRequest): Promise<Connection<UsageTotal>> {
    const { graph, days } = this;
    return graph.session.inTurn(() =>
      listUsersOfAny(graph, this.concernedIds(), { first, after, days }),
    );
  }

  readonly owners = once(async () => {
    const lists = await readOwners(this.graph, this.concernedIds());
    return [...new Set(lists.flatMap(({ names }) => names))].sort();
  });

  /** The changed resources too. */
  private readonly concernedIds = once(() => this.effects.withCauses().ids);
}

type Placed = Pick<Effect, 'id' | 'extent' | 'depth'>;

function sortKey({ extent, depth, id }: Placed): SortKey {
  return [EXTENTS.indexOf(extent), depth, id];
}
