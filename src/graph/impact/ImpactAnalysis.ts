import { z } from 'zod';
import { sql } from '../../db/sql';
import { quote, UserError } from '../../model/errors';
import { ownersOf } from '../../model/ownersOf';
import type { Properties } from '../../model/records';
import type { GraphReader } from '../GraphReader';
import { listUsersOfAny, type UsageTotal } from '../listUsage';
import { type Lazy, Pager, type PageRequest } from '../paging';
import { filterResources, type ResourceFilter } from '../resources/filterResources';
import { findResource } from '../resources/findResource';
import type { Count } from '../resources/ResourceList';
import { loadResources, type ResourceNode } from '../resources/ResourceNode';
import { type Connection, toConnection } from '../resources/toConnection';
import { type Effect, EXTENTS, spreadImpact } from './spreadImpact';

export type ExplainedEffect = Effect & { path: Lazy<ResourceNode[]> };

type SortKey = [extent: number, depth: number, id: number];

const pager = new Pager('impact', z.tuple([z.int32(), z.int32(), z.int32()]));

/** What a change to some resources affects, and whom it concerns. */
export class ImpactAnalysis {
  private constructor(
    private readonly graph: GraphReader,
    private readonly changedIds: number[],
    private readonly effects: Effect[],
    private readonly days: number,
  ) {}

  /** An unknown URI is an error: a misspelt one must not pass for a change that harms nothing. */
  static async of(graph: GraphReader, uris: string[], days: number): Promise<ImpactAnalysis> {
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
    const kept = await filterResources(this.graph, request, () => this.affectedIds());
    const matches = this.effects.filter(({ id }) => kept?.has(id) ?? true);
    const due = matches
      .filter((effect) => compare(sortKey(effect), after) > 0)
      .sort((a, b) => compare(sortKey(a), sortKey(b)));
    const { items, pageInfo } = pager.cut(due, request.first, sortKey);
    const explained = items.map((effect) => ({
      ...effect,
      path: () => loadResources(this.graph, pathTo(effect)),
    }));
    return toConnection(this.graph, matches.length, { items: explained, pageInfo });
  }

  countsByType(): Promise<Count[]> {
    return this.graph.query(sql`
      SELECT type AS value, count(*)::int FROM resource WHERE id = ANY(${this.affectedIds()})
      GROUP BY type ORDER BY count DESC, type COLLATE "C"`);
  }

  users({ first, after }: PageRequest): Promise<Connection<UsageTotal>> {
    return listUsersOfAny(this.graph, this.concernedIds(), { first, after, days: this.days });
  }

  async owners(): Promise<string[]> {
    const rows = await this.graph.query<Properties>(sql`
      SELECT DISTINCT properties -> 'native_owners' AS native_owners,
             jsonb_build_object('owner', properties #> '{meta,owner}') AS meta
      FROM resource WHERE id = ANY(${this.concernedIds()}) AND properties ?| '{native_owners,meta}'`);
    return [...new Set(rows.flatMap(ownersOf))].sort();
  }

  private affectedIds(): number[] {
    return this.effects.map(({ id }) => id);
  }

  private concernedIds(): number[] {
    return [...this.changedIds, ...this.affectedIds()];
  }
}

function sortKey({ extent, depth, id }: Effect): SortKey {
  return [EXTENTS.indexOf(extent), depth, id];
}

function compare(a: SortKey, b: SortKey): number {
  return a[0] - b[0] || a[1] - b[1] || a[2] - b[2];
}

function pathTo(effect: Effect): number[] {
  const ids: number[] = [];
  for (let link: Effect | undefined = effect; link; link = link.cause) ids.push(link.id);
  return ids.reverse();
}
