import { sql, type Sql } from '../../db/sql';
import type { Ids } from '../../model/IdSet';
import { idArray, isAmong } from '../../model/idsInSql';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { Hierarchy, readAlike } from './Hierarchy';
import { readStructure, type Structure } from './Structure';

// Each gives the adjacency index if it is ready, and else the part of it that is asked for, from Postgres.

/** Knows at least the traits and the parents of some resources. */
export async function loadHierarchy(graph: GraphReader, ids: Ids): Promise<Hierarchy> {
  const index = await graph.session.index();
  if (index) return index.hierarchy;
  const groups = await readAlike(graph, sql`SELECT * FROM resource WHERE ${isAmong(sql`id`, ids)}`);
  const highestId = groups.reduce((most, { ids }) => ids.reduce((a, b) => Math.max(a, b), most), 0);
  const isSparse = ids.length * BYTES.item < highestId * PACKED_BYTES;
  graph.budget.hold(isSparse ? ids.length * BYTES.item : highestId * PACKED_BYTES);
  return isSparse ? Hierarchy.EMPTY.with(groups) : Hierarchy.of(groups, highestId);
}

/** For each id up to the highest. */
const PACKED_BYTES = 16;

/**
 * Knows at least some resources and their parents, and what else is wanted: their edges downstream and
 * their children, their `readers` with the traits of those, or their edges from `definers`.
 */
export async function loadSurroundings(
  graph: GraphReader,
  ids: number[],
  wanted: 'dependents' | 'readers' | 'definers',
): Promise<Structure> {
  const index = await graph.session.index();
  if (index) return index;
  const given = idArray(ids);
  const lineage = sql`from_id = ANY(${given}) AND kind = 'lineage'`;
  const [edges, others]: Sql[] = {
    dependents: [
      sql`from_id = ANY(${given})`,
      sql`SELECT id FROM resource WHERE parent_id = ANY(${given})`,
    ],
    readers: [lineage, sql`SELECT to_id FROM edge WHERE ${lineage} AND closed_revision IS NULL`],
    definers: [sql`to_id = ANY(${given}) AND kind = 'definition'`, sql`SELECT 0`],
  }[wanted];
  const resources = sql`
    SELECT * FROM resource WHERE id = ANY(ARRAY(
      SELECT unnest(ARRAY[id, parent_id]) FROM resource WHERE id = ANY(${given}) UNION ${others}))`;
  return readStructure(graph, edges, resources);
}
