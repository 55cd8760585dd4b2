import { sql, type Sql } from '../../db/sql';
import type { Problem } from '../../model/records';
import { doubtsOfLineage } from '../gate/suspects';
import type { GraphReader } from '../GraphReader';
import type { FoldedImpact, Item } from './FoldedImpact';

/** The kinds that people use directly, and whose tools can say who does. */
const USED_KINDS = ['dashboard', 'table'];

/** Returns why an impact may lack resources or users. */
export async function findUnseen(graph: GraphReader, impact: FoldedImpact): Promise<Problem[]> {
  return [...(await findUnmeasured(graph, impact.items)), ...(await findUntraced(graph, impact))];
}

/** Without any usage of a type, "no users" says nothing of a resource of that type. */
async function findUnmeasured(graph: GraphReader, items: Item[]): Promise<Problem[]> {
  const ids = items.filter(({ kind }) => USED_KINDS.includes(kind)).map(({ id }) => id);
  const types = await graph.list<{ type: string }>(sql`
    SELECT type FROM (SELECT DISTINCT type FROM resource WHERE id = ANY(${ids}) OFFSET 0) AS it
    WHERE NOT EXISTS (SELECT FROM usage JOIN resource ON id = resource_id WHERE type = it.type)
    ORDER BY type`);
  const partly = await findWhere(graph, {
    code: 'USAGE_INCOMPLETE',
    message: 'Its source could not count every use of this, so some of its users may be missing.',
    where: sql`id = ANY(${ids}) AND properties @> '{"usage_status": "incomplete"}'`,
  });
  if (types.length === 0) return partly;
  const names = types.map(({ type }) => type).join(' or ');
  const message = `No source reports who uses any ${names}, so those users are missing.`;
  return [{ severity: 'WARNING', code: 'USAGE_UNKNOWN', message }, ...partly];
}

/** Code that could not be traced may read what changes. That matters unless it is wholly affected anyway. */
async function findUntraced(graph: GraphReader, impact: FoldedImpact): Promise<Problem[]> {
  const { items } = impact;
  const idsOf = (some: Item[]): number[] => some.flatMap(({ ids }) => ids);
  const isCertain = (await impact.whollyAffected()).holds(sql`resource.id`);
  const changed = items.filter((it) => it.isChanged || it.changedFields > 0);
  const readers = sql`
    SELECT to_id FROM edge
    WHERE from_id = ANY(${idsOf(items)}) AND kind = 'lineage' AND closed_revision IS NULL`;
  const doubts: Doubt[] = [
    ...doubtsOfLineage(readers, idsOf(changed)),
    {
      code: 'LINEAGE_INCOMPLETE',
      message: 'This could not be traced whole, and reads something that is affected.',
      where: sql`id IN (${readers}) AND properties @> '{"lineage_status": "incomplete"}'`,
    },
  ];
  const byUri = new Map<string | undefined, Problem>();
  for (const doubt of doubts) {
    // A table's column repeats what is said of its model's.
    const where = sql`${doubt.where} AND NOT ${isCertain} AND NOT (type = 'column' AND EXISTS (
      SELECT FROM edge JOIN resource AS definer ON definer.id = from_id
      WHERE to_id = resource.id AND kind = 'definition' AND closed_revision IS NULL
        AND definer.properties @> '{"lineage_status": "incomplete"}'))`;
    for (const problem of await findWhere(graph, { ...doubt, where })) {
      if (!byUri.has(problem.uri)) byUri.set(problem.uri, problem);
    }
  }
  return [...byUri.values()];
}

interface Doubt extends Pick<Problem, 'code' | 'message'> {
  /** The condition on a row of `resource`. */
  where: Sql;
}

async function findWhere(graph: GraphReader, { code, message, where }: Doubt): Promise<Problem[]> {
  const rows = await graph.list<{ uri: string }>(
    sql`SELECT uri FROM resource WHERE ${where} ORDER BY uri`,
  );
  return rows.map(({ uri }) => ({ severity: 'WARNING', code, message, uri }));
}
