import type { GraphView } from './GraphView';
import type { LinkKind, Relationship } from './relationships';
import { sql, type Sql } from '../model/sql';

/** A relationship's single hops, for a FROM clause: from `near` to `far`. One may occur twice. */
export function linksAlong({ link, forward }: Relationship, view: GraphView, days?: number): Sql {
  return sql`(${linksOf(link, view, days)}) AS link (${forward ? sql`near, far` : sql`far, near`})`;
}

function linksOf(link: LinkKind, view: GraphView, days?: number): Sql {
  switch (link) {
    case 'containment':
      return sql`
        SELECT parent_id, id FROM ${view.resources} AS child WHERE present AND parent_id IS NOT NULL`;
    case 'usage':
      return sql`SELECT user_id, resource_id FROM usage WHERE ${view.usageWithin(days)}`;
    default:
      return sql`SELECT from_id, to_id FROM edge WHERE kind = ${link} AND ${view.edgeHolds}`;
  }
}
