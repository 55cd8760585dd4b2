import { z } from 'zod';
import { sql } from '../../db/sql';
import { quote, UserError } from '../../model/errors';
import { ownersOf } from '../../model/properties';
import type { Properties } from '../../model/records';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { listUsersOfAny, type UsageTotal } from '../listUsage';
import { firstByRank, type LazyList, Pager, type PageRequest } from '../paging';
import { filterResources, type ResourceFilter } from '../resources/filterResources';
import { findResource } from '../resources/findResource';
import { OWNER_PROPERTIES } from '../resources/loadValue';
import { type Connection, type Count, toConnection } from '../resources/ResourceList';
import type { ResourceNode } from '../resources/ResourceNode';
import { lazyPath } from '../walks/listLineage';
import { type Effect, EXTENTS, spreadImpact } from './spreadImpact';

export type ExplainedEffect = Effect & { path: LazyList<ResourceNode> };

type SortKey = [extent: number, depth: number, id: number];

const pager = new Pager('impact', z.tuple([z.int32(), z.int32(), z.int32()]));

/** What a change to some resources affects, and whom it concerns. */
export class ImpactAnalysis {
  private readonly affectedIds: number[];
  /** The changed resources too. */
  private readonly concernedIds: number[];

  constructor(
    private readonly graph: GraphReader,
    changedIds: number[],
    private readonly effects: Effect[],
    private readonly days: number,
  ) {
    this.affectedIds = effects.map(({ id }) => id);
    this.concernedIds = changedIds.concat(this.affectedIds);
  }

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
    return new ImpactAnalysis(graph, changedIds, await spreadImpact(graph, changedIds), days);
  }

  /** Strongest first, then nearest first. */
  async affected(request: ResourceFilter & PageRequest): Promise<Connection<ExplainedEffect>> {
    const after = pager.start(request) ?? [0, 0, 0];
    const { graph } = this;
    return graph.session.inTurn(async () => {
      const kept = await filterResources(graph, request, async () => this.affectedIds);
      const matches = kept ? this.effects.filter(({ id }) => kept.has(id)) : this.effects;
      const due = matches.filter((effect) => compare(sortKey(effect), after) > 0);
      const candidates = firstByRank(due, rankOf, request.first + 1);
      const { items, pageInfo } = pager.cut(candidates, request.first, sortKey);
      graph.budget.load(items.length);
      const explained = items.map((effect) => ({ ...effect, path: lazyPath(graph, effect) }));
      return toConnection(graph, matches.length, { items: explained, pageInfo });
    });
  }

  countsByType(): Promise<Count[]> {
    return this.graph.query(sql`
      SELECT type AS value, count(*)::int FROM resource WHERE id = ANY(${this.affectedIds})
      GROUP BY type ORDER BY count DESC, type COLLATE "C"`);
  }

  users({ first, after }: PageRequest): Promise<Connection<UsageTotal>> {
    return listUsersOfAny(this.graph, this.concernedIds, { first, after, days: this.days });
  }

  async owners(): Promise<string[]> {
    const rows = await this.graph.list<{ owners: Properties }>(sql`
      SELECT DISTINCT ${OWNER_PROPERTIES} AS owners
      FROM resource WHERE id = ANY(${this.concernedIds}) AND properties ?| '{native_owners,meta}'`);
    return [...new Set(rows.flatMap(({ owners }) => ownersOf(owners)))].sort();
  }
}

function sortKey({ extent, depth, id }: Effect): SortKey {
  return [EXTENTS.indexOf(extent), depth, id];
}

/** The first two parts of the sort key, as one number. */
function rankOf({ extent, depth }: Effect): number {
  return depth + EXTENTS.indexOf(extent) * 2 ** 28;
}

function compare(a: SortKey, b: SortKey): number {
  return a[0] - b[0] || a[1] - b[1] || a[2] - b[2];
}
