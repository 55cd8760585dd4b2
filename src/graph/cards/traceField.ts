import { sql } from '../../db/sql';
import { kindOf } from '../../model/kinds';
import type { GraphReader } from '../GraphReader';
import { type Extent, EXTENTS } from '../impact/Effects';
import { spreadImpact } from '../impact/spreadImpact';
import { loadHierarchy } from '../memory/loadStructure';
import type { Lazy } from '../paging';
import { loadValue } from '../resources/loadValue';
import type { ResourceNode } from '../resources/ResourceNode';
import { viewOf } from '../timeframe';
import { type Card, cardOf, findCard, keyOf, loadCards } from './Card';
import { CardSteps } from './CardSteps';
import { type LineageMap, Mapper, parseMaxCards, type PlacedCard } from './LineageMap';
import { type CardLink, linkCards } from './linkCards';

export interface FieldTrace extends LineageMap {
  cards: (PlacedCard & { extent?: Extent })[];
  fields: (Card & { card: string; expression: Lazy<unknown> })[];
  fieldLinks: CardLink[];
}

/** Where a field comes from and what it goes into, and the cards that a change to it would affect. */
export async function traceField(field: ResourceNode, maxCards: number): Promise<FieldTrace> {
  const most = parseMaxCards(maxCards);
  const { graph } = field;
  const root = await findCard(field);
  const backward = new CardSteps(graph, 'backward', 'fields');
  const forward = new CardSteps(graph, 'forward', 'fields');
  const origins = await backward.walk([root.id], Infinity, most);
  const uses = await forward.walk([root.id], Infinity, most);
  const path = await loadCards(graph, [root.id, ...origins.ids, ...uses.ids]);
  const isField = (card: Card): boolean => card.isField || card.id === root.id;
  const [before, after] = [origins, uses].map(({ ids }) => {
    const reached = new Set([root.id, ...ids]);
    return path.filter(({ id }) => reached.has(id));
  });
  const fieldLinks = await linkCards(graph, path, [
    [backward, before.filter(isField).map(({ id }) => id)],
    [forward, after.filter(isField).map(({ id }) => id)],
  ]);

  const mapper = new Mapper(graph);
  const extents = graph.asOf
    ? await extentsInPast(mapper, after, most)
    : await extentsOfImpact(graph, root);
  const affected = [...extents.keys()];
  const { cards, links } = await mapper.map([
    ...new Set([...path.map(showingCard), ...affected.slice(0, most)]),
  ]);
  return {
    cards: cards.map((card) => ({ ...card, extent: extents.get(card.id) })),
    links,
    fields: path.filter(isField).map((it) => ({
      ...it,
      card: keyOf(showingCard(it)),
      expression: () => expressionOf(graph, it),
    })),
    fieldLinks,
    truncated: origins.truncated || uses.truncated || affected.length > most,
  };
}

function showingCard({ id, holderId }: Card): number {
  return holderId ?? id;
}

/** Asks the impact analysis itself, so that the two cannot disagree. Nearest first. */
async function extentsOfImpact(graph: GraphReader, field: Card): Promise<Map<number, Extent>> {
  const all = await spreadImpact(graph, field.memberIds);
  const hierarchy = await loadHierarchy(graph, all.ids);
  const effects = [...all.filter((id) => !hierarchy.traitsOf(id).isField)];
  // The project that holds an affected metric is partly affected, but no part of any lineage.
  const rows = await graph.list<{ card: number; rank: number }>(sql`
    SELECT ${cardOf(sql`resource.id`, viewOf(graph))} AS card, min(rank) AS rank
    FROM unnest(
      ${effects.map(({ id }) => id)}::int[],
      ${effects.map(({ extent }) => EXTENTS.indexOf(extent))}::int[],
      ${effects.map(({ depth }) => depth)}::int[]) AS effect (id, rank, depth)
    JOIN resource USING (id)
    WHERE ${kindOf()} <> 'container' OR type LIKE '%\\_page'
    GROUP BY 1 ORDER BY min(depth), 1`);
  return new Map(rows.map(({ card, rank }) => [card, EXTENTS[rank]]));
}

/** Impact knows only the present. The past has what `dependents` reaches, and so nothing `POSSIBLE`. */
async function extentsInPast(
  mapper: Mapper,
  used: Card[],
  most: number,
): Promise<Map<number, Extent>> {
  const readers = used.filter((it) => !it.isField).map(({ id }) => id);
  const { ids } = await mapper.downstream.walk(readers, Infinity, most);
  return new Map<number, Extent>([
    ...used.map((it) => [showingCard(it), 'PARTIAL'] as const),
    ...[...readers, ...ids].map((id) => [id, 'WHOLE'] as const),
  ]);
}

/** A crawled table's column may lack the expression that its model's column has. */
async function expressionOf(graph: GraphReader, { memberIds }: Card): Promise<unknown> {
  const stated = await Promise.all(memberIds.map((id) => loadValue(graph, id, 'expression')));
  return stated.find(Boolean);
}
