import type { GraphView } from './GraphView';
import { linksAlong } from './linksAlong';
import { isTransitive } from './relationships';
import { sql, type Sql } from '../model/sql';
import type { RelationshipTest } from './tree';

/** Selects the ids that are one link or more away from those that `starts` selects. */
export function followLinks(starts: Sql, test: RelationshipTest, view: GraphView): Sql {
  const links = linksAlong(test.relationship, view, test.days);
  const firstHop = sql`SELECT DISTINCT far FROM ${links} WHERE near IN (${starts})`;
  const hops = isTransitive(test.relationship) ? test.hops : 1;
  if (hops === 1) return firstHop;
  return hops === undefined ? allHops(firstHop, links) : someHops(firstHop, links, hops);
}

/** OFFSET 0 keeps each step a look-up, where the planner might scan every link at every level. */
function allHops(firstHop: Sql, links: Sql): Sql {
  return sql`
    WITH RECURSIVE reached (id) AS (
      ${firstHop}
      UNION
      SELECT far FROM reached, LATERAL (SELECT far FROM ${links} WHERE near = id OFFSET 0) AS hop
    )
    SELECT id FROM reached`;
}

/** One row for each level: a row for each id and depth would go round every cycle until the limit. */
function someHops(firstHop: Sql, links: Sql, hops: number): Sql {
  return sql`
    WITH RECURSIVE level (depth, ids, earlier) AS (
      SELECT 1, ARRAY(${firstHop}), '{}'::int[] WHERE ${hops > 0}
      UNION ALL
      SELECT depth + 1,
             ARRAY(SELECT far FROM ${links} WHERE near = ANY(ids) EXCEPT SELECT unnest(earlier || ids)),
             earlier || ids
      FROM level WHERE depth < ${hops} AND ids <> '{}'
    )
    SELECT unnest(ids) FROM level`;
}
