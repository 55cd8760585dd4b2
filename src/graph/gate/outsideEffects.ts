import { sql, type Sql } from '../../db/sql';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { type Effect, spreadFrom, spreadImpact } from '../impact/spreadImpact';
import { readPairs } from '../walks/readPairs';
import type { BreakingChange } from './breakingChanges';

/** A dry run, with what is known of the resources that its changes reach. */
interface Plan {
  graph: GraphReader;
  runId: number;
  parents: Map<number, number>;
  removed: Set<number>;
  /** Whether a resource is one of the breaking changes, or a child of one. */
  breaks(id: number): boolean;
}

/** Keeps each reply, and the time that it takes to unpack, small. */
const IDS_PER_READ = 20_000;

/**
 * Returns the impact of a dry run's breaking changes, less the change itself and what it repairs.
 *
 * The first resource on a path that is neither the changed one's table nor one of its columns is
 * a reader. If the run updates a reader so that it stops reading what breaks, all that lies behind
 * it is safe, unless a broken reader feeds it too. An effect records only one of its paths, so the
 * impact is spread a second time, from the broken readers alone, to find that out.
 */
export async function findOutsideEffects(
  graph: GraphReader,
  runId: number,
  changes: BreakingChange[],
): Promise<Effect[]> {
  if (changes.length === 0) return [];
  const changed = new Set(changes.map(({ id }) => id));
  const effects = await spreadImpact(graph, [...changed]);
  const plan = await readPlan(graph, runId, changed, effects);

  const readerOf = await findReaders(plan, effects);
  const readers = effects.filter((effect) => readerOf.get(effect) === effect.id);
  const updated = await findUpdatedReaders(plan, readers);

  let remaining = effects;
  if (updated.size > 0) {
    const broken = readers.filter(({ id, extent }) => extent === 'WHOLE' && !updated.has(id));
    const stillReached = new Map((await spreadFrom(graph, broken)).map((it) => [it.id, it]));
    remaining = effects.flatMap((effect) =>
      updated.has(readerOf.get(effect)!) ? (stillReached.get(effect.id) ?? []) : effect,
    );
  }
  const outside = remaining.filter(({ id }) => !plan.removed.has(id) && !plan.breaks(id));
  return withoutOwnTables(plan, outside, changes);
}

async function readPlan(
  graph: GraphReader,
  runId: number,
  changed: Set<number>,
  effects: Effect[],
): Promise<Plan> {
  const parents = new Map<number, number>();
  await forEachPair(
    graph,
    [...changed, ...effects.map(({ id }) => id)],
    (ids) =>
      sql`SELECT id, parent_id FROM resource WHERE id = ANY(${ids}) AND parent_id IS NOT NULL`,
    (id, parentId) => parents.set(id, parentId),
  );
  const [removed] = await readPairs(
    graph.primary,
    sql`
      SELECT resource_id, 0 FROM run_change
      WHERE run_id = ${runId} AND edge_kind IS NULL AND change = 'REMOVED'
        AND resource_id IS NOT NULL`,
  );
  graph.budget.hold(removed.length * BYTES.value);
  const breaks = (id: number): boolean => changed.has(id) || changed.has(parents.get(id)!);
  return { graph, runId, parents, removed: new Set(removed), breaks };
}

/** Returns the id of the reader on each effect's path. A changed column's own table has none. */
async function findReaders(
  { graph, parents }: Plan,
  effects: Effect[],
): Promise<Map<Effect, number | undefined>> {
  const isWithinTable = ({ id, previous }: Effect): boolean =>
    parents.get(id) === previous!.id || parents.get(previous!.id) === id;
  const readerNearStart = (effect: Effect): number | undefined => {
    if (effect.depth === 1) return isWithinTable(effect) ? undefined : effect.id;
    return isWithinTable(effect.previous!) ? effect.id : effect.previous!.id;
  };

  graph.budget.hold(effects.length * BYTES.item);
  const readers = new Map<Effect, number | undefined>();
  for (const [index, effect] of effects.entries()) {
    if (index % 1_000 === 0 && graph.deadline.needsPause) await graph.deadline.pause();
    // Causes come before their effects, so this seldom goes back more than one step.
    let step = effect;
    while (step.depth > 2 && !readers.has(step)) step = step.previous!;
    readers.set(effect, step.depth > 2 ? readers.get(step) : readerNearStart(step));
  }
  return readers;
}

/** Returns the readers that the same run changes, so that they stop reading all that breaks. */
async function findUpdatedReaders(plan: Plan, readers: Effect[]): Promise<Set<number>> {
  const { graph, runId } = plan;
  const removedEdges = new Set<string>();
  const withNewInput = new Set<number>();
  const planned = (change: 'ADDED' | 'REMOVED') => (ids: number[]) =>
    sql`
      SELECT coalesce(resource_id, -1), to_id FROM run_change
      WHERE run_id = ${runId} AND edge_kind IN ('lineage', 'field') AND change = ${change}
        AND to_id = ANY(${ids})`;

  const kept = readers.filter(({ id }) => !plan.removed.has(id));
  await forEachPair(
    graph,
    kept.map(({ id }) => id),
    planned('REMOVED'),
    (from, to) => removedEdges.add(`${from} ${to}`),
  );
  const detached = new Set(
    kept
      .filter(({ id, previous }) => removedEdges.has(`${previous!.id} ${id}`))
      .map(({ id }) => id),
  );
  await forEachPair(graph, [...detached], inputs, (from, to) => {
    if (plan.breaks(from) && !removedEdges.has(`${from} ${to}`)) detached.delete(to);
  });
  await forEachPair(graph, [...detached], planned('ADDED'), (_, to) => withNewInput.add(to));

  const withoutNewInput = [...detached].filter((id) => !withNewInput.has(id));
  for (const id of await findUnedited(plan, withoutNewInput)) detached.delete(id);
  return detached;
}

/**
 * Returns the readers that have code, none of which the run changes to SQL that was read without
 * a warning. SQL that nobody touched also loses its edge when the column that it names goes.
 */
async function findUnedited({ graph, runId }: Plan, readerIds: number[]): Promise<Set<number>> {
  const code: [readerId: number, holderId: number][] = [];
  await forEachPair(graph, readerIds, codeHolders, (...pair) => code.push(pair));

  const edited = new Set<number>();
  await forEachPair(
    graph,
    [...new Set(code.map(([, holderId]) => holderId))],
    (ids) => sql`
      SELECT resource_id, 0 FROM run_change
      WHERE run_id = ${runId} AND edge_kind IS NULL AND change = 'CHANGED'
        AND resource_id = ANY(${ids}) AND detail -> 'properties' ? 'raw_code'
        AND (SELECT uri FROM resource WHERE id = resource_id) NOT IN (
          SELECT uri FROM run_problem
          WHERE run_id = ${runId} AND severity = 'WARNING' AND starts_with(code, 'SQL_')
            AND uri IS NOT NULL)`,
    (id) => edited.add(id),
  );

  const unedited = new Set(code.map(([readerId]) => readerId));
  for (const [readerId, holderId] of code) if (edited.has(holderId)) unedited.delete(readerId);
  return unedited;
}

const inputs = (ids: number[]): Sql => sql`
  SELECT from_id, to_id FROM edge
  WHERE to_id = ANY(${ids}) AND kind IN ('lineage', 'field') AND closed_revision IS NULL`;

/** Pairs each reader with what has code for it: itself, its parent, or a definer of either. */
const codeHolders = (ids: number[]): Sql => sql`
  SELECT reader.id, holder.id FROM resource reader, LATERAL (
    SELECT id FROM resource
    WHERE id = ANY(ARRAY[reader.id, reader.parent_id] || ARRAY(
        SELECT from_id FROM edge
        WHERE to_id IN (reader.id, reader.parent_id) AND kind = 'definition'
          AND closed_revision IS NULL))
      AND properties ->> 'raw_code' <> '' OFFSET 0
  ) AS holder
  WHERE reader.id = ANY(${ids})`;

/** Leaves out a table that only loses its own column, and the code that defines a changed table. */
function withoutOwnTables(
  { parents }: Plan,
  effects: Effect[],
  changes: BreakingChange[],
): Effect[] {
  const own = new Set(changes.map(({ type, id, parentId }) => (type === 'table' ? id : parentId)));
  for (const { id, extent } of effects) if (extent === 'WHOLE') own.delete(parents.get(id)!);
  return effects.filter(
    ({ id, extent, previous }) => extent !== 'PARTIAL' || !(own.has(id) || own.has(previous!.id)),
  );
}

/** Visits the pairs of ids that a statement selects. It reads the primary, which has the runs. */
async function forEachPair(
  graph: GraphReader,
  ids: number[],
  select: (ids: number[]) => Sql,
  visit: (first: number, second: number) => void,
): Promise<void> {
  for (let start = 0; start < ids.length; start += IDS_PER_READ) {
    const part = ids.slice(start, start + IDS_PER_READ);
    const [firsts, seconds] = await readPairs(graph.primary, select(part));
    graph.budget.hold(firsts.length * BYTES.item);
    for (const [index, first] of firsts.entries()) {
      if (index % 1_000 === 0 && graph.deadline.needsPause) await graph.deadline.pause();
      visit(first, seconds[index]);
    }
  }
}
