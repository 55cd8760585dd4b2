import { sql, type Sql } from '../../db/sql';
import type { Direction } from './Adjacency';

/** The columns of `edge` that a walk comes from and goes to. */
export function edgeEnds(direction: Direction): { near: Sql; far: Sql } {
  const [from, to] = [sql`from_id`, sql`to_id`];
  return direction === 'forward' ? { near: from, far: to } : { near: to, far: from };
}
