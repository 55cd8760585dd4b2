import type { GraphView } from './GraphView';
import { type Ids, IdSet } from './IdSet';
import { sql, type Sql } from './sql';

const MANY_IDS = 2_000;

/** Whether it is quicker to test every row up to the highest of some ids than to look them up. */
export function isDense(ids: Ids): boolean {
  return ids.length > MANY_IDS && ids.length * 10 > highestOf(ids);
}

/** The condition that a column holds one of some ids. */
export function isAmong(column: Sql, ids: Ids): Sql {
  return isDense(ids) ? IdSet.of(ids).holds(column) : sql`${column} = ANY(${idArray(ids)})`;
}

export function selectIds(ids: Ids): Sql {
  return sql`SELECT unnest(${idArray(ids)})`;
}

/**
 * A subquery of the resources whose ids a statement selects. The ids pass through an array, whose
 * size the planner cannot see, so it looks them up in the primary key.
 */
export function lookUp(ids: Sql, { resources }: GraphView): Sql {
  return sql`(SELECT * FROM ${resources} AS resource WHERE id = ANY(ARRAY(${ids})) OFFSET 0)`;
}

/** As text, which the driver passes on as it is. It takes ten times as long over a list. */
export function idArray(ids: Ids): Sql {
  return sql`${`{${ids.join()}}`}::int[]`;
}

function highestOf(ids: Ids): number {
  let highest = 0;
  for (let i = 0; i < ids.length; i++) if (ids[i] > highest) highest = ids[i];
  return highest;
}
