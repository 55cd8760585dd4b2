import { sql } from '../../db/sql';
import { IdSet } from '../../model/IdSet';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { Effects } from '../impact/Effects';
import { spreadImpact } from '../impact/spreadImpact';
import type { Hierarchy } from '../memory/Hierarchy';
import { loadHierarchy } from '../memory/loadStructure';
import { readIds } from '../walks/readPairs';
import type { BreakingChange } from './breakingChanges';
import { findRewiring } from './plannedEdges';

export interface Cause extends Pick<BreakingChange, 'id' | 'parentId' | 'isField'> {
  /** Left out where it is only known that the resource may break. */
  change?: BreakingChange['change'];
}

/**
 * Returns the impact of some changes on the graph as a dry run would leave it, less the changes
 * themselves and what the run removes.
 */
export async function findOutsideEffects(
  graph: GraphReader,
  runId: number,
  changes: Cause[],
): Promise<Effects> {
  if (changes.length === 0) return Effects.NONE;
  const changed = new Set(changes.map(({ id }) => id));
  const today = await spreadImpact(graph, [...changed]);
  const reached = IdSet.of(today.withCauses().ids);
  const idsOf = (kind: Cause['change']): Set<number> =>
    new Set(changes.filter(({ change }) => change === kind).map(({ id }) => id));
  const rewiring = await findRewiring(graph, runId, reached, {
    removedIds: idsOf('REMOVED'),
    retypedIds: idsOf('RETYPED'),
  });
  const effects = rewiring ? await spreadImpact(graph, [...changed], rewiring) : today;

  const hierarchy = await loadHierarchy(graph, effects.ids);
  const removed = await readRemoved(graph, runId);
  const outside = effects.filter((id) => !removed.has(id) && !changed.has(hierarchy.holderOf(id)));
  return withoutOwnTables(outside, changes, hierarchy);
}

async function readRemoved(graph: GraphReader, runId: number): Promise<Set<number>> {
  const removed = await readIds(
    graph.primary,
    sql`
      SELECT resource_id FROM run_change
      WHERE run_id = ${runId} AND edge_kind IS NULL AND change = 'REMOVED'
        AND resource_id IS NOT NULL`,
  );
  graph.budget.hold(removed.length * BYTES.value);
  return new Set(removed);
}

/** Leaves out a table that only loses its own column, and the code that defines a changed table. */
function withoutOwnTables(effects: Effects, changes: Cause[], hierarchy: Hierarchy): Effects {
  const own = new Set(changes.map(({ isField, id, parentId }) => (isField ? parentId : id)));
  for (const { id, extent } of effects) if (extent === 'WHOLE') own.delete(hierarchy.holderOf(id));
  return effects.filter((id, index) => {
    const { extent, previous } = effects.at(index);
    return extent !== 'PARTIAL' || !(own.has(id) || own.has(previous!.id));
  });
}
