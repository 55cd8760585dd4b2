import { FIELD_TYPES } from '../../db/fragments';
import { sql, type Sql } from '../../db/sql';
import { BYTES } from '../Budget';
import type { GraphReader } from '../GraphReader';
import { readPairs } from '../walks/readPairs';

/** Strongest first. */
export const EXTENTS = ['WHOLE', 'PARTIAL', 'POSSIBLE'] as const;

export interface Effect {
  id: number;
  extent: (typeof EXTENTS)[number];
  /** Hops from a changed resource, which has 0 and no effect before it. */
  depth: number;
  previous?: Effect;
}

type Effects = Map<number, Effect>;

/** Keeps each reply, and the time that it takes to unpack, small. */
const IDS_PER_READ = 20_000;

/** Selects, for some affected ids, pairs of an affected id and one that it affects in turn. */
type Rule = (ids: number[]) => Sql;

/** The strongest effect on everything that a change reaches. docs/impact.md states the rules. */
export function spreadImpact(graph: GraphReader, changed: number[]): Promise<Effect[]> {
  return spreadFrom(
    graph,
    changed.map((id) => ({ id, extent: 'WHOLE', depth: 0 })),
  );
}

/** Continues the paths of some wholly affected resources. Returns those of depth above 0 too. */
export async function spreadFrom(graph: GraphReader, starts: Effect[]): Promise<Effect[]> {
  const whole: Effects = new Map(starts.map((start) => [start.id, start]));
  const step = (
    causes: Effect[],
    rule: Rule,
    extent: Effect['extent'],
    ...known: Effects[]
  ): Promise<Effects> => applyRule(graph, causes, rule, extent, known);
  const spread = async (effects: Effects, rule: Rule, extent: Effect['extent']): Promise<void> => {
    for (let frontier = [...effects.values()]; frontier.length > 0;) {
      frontier = [...(await step(frontier, rule, extent, effects, whole)).values()];
      for (const effect of frontier) effects.set(effect.id, effect);
    }
  };

  await spread(whole, dependents, 'WHOLE');
  const broken = [...whole.values()];
  const parents = await step(broken, parentsOfFields, 'PARTIAL', whole);
  const possible = await step([...parents.values()], untracedDownstream, 'POSSIBLE', whole);
  await spread(possible, downstream, 'POSSIBLE');
  const tables = [...broken, ...parents.values()];
  const definers = await step(tables, definersOfTables, 'PARTIAL', whole, parents);

  return [
    ...broken.filter(({ depth }) => depth > 0),
    ...parents.values(),
    ...definers.values(),
    ...[...possible.values()].filter(({ id }) => !parents.has(id) && !definers.has(id)),
  ];
}

const downstream: Rule = (ids) => sql`
  SELECT from_id, to_id FROM edge
  WHERE from_id = ANY(${ids}) AND kind = 'lineage' AND closed_revision IS NULL`;

const dependents: Rule = (ids) => sql`
  SELECT from_id, to_id FROM edge
  WHERE from_id = ANY(${ids}) AND kind <> 'membership' AND closed_revision IS NULL
  UNION ALL SELECT parent_id, id FROM resource WHERE parent_id = ANY(${ids}) AND retired_at IS NULL`;

const parentsOfFields: Rule = (ids) => sql`
  SELECT id, parent_id FROM resource
  WHERE id = ANY(${ids}) AND type = ANY(${FIELD_TYPES}) AND parent_id IS NOT NULL`;

/** With no field-level lineage into itself or its fields, nothing rules it out. */
const untracedDownstream: Rule = (ids) => sql`
  SELECT * FROM (${downstream(ids)}) AS reader
  WHERE NOT EXISTS (
    SELECT FROM edge WHERE kind = 'field' AND closed_revision IS NULL
      AND to_id = ANY(reader.to_id || ARRAY(
        SELECT id FROM resource WHERE parent_id = reader.to_id AND type = ANY(${FIELD_TYPES}))))`;

const definersOfTables: Rule = (ids) => sql`
  SELECT to_id, from_id FROM edge JOIN resource ON id = to_id
  WHERE to_id = ANY(${ids}) AND kind = 'definition' AND closed_revision IS NULL AND type = 'table'`;

/** Returns the effects that are not `known`. Of several causes, the nearest to the change explains one. */
async function applyRule(
  graph: GraphReader,
  causes: Effect[],
  rule: Rule,
  extent: Effect['extent'],
  known: Effects[],
): Promise<Effects> {
  const effects: Effects = new Map();
  for (let start = 0; start < causes.length; start += IDS_PER_READ) {
    const part = new Map(causes.slice(start, start + IDS_PER_READ).map((it) => [it.id, it]));
    const [causeIds, ids] = await readPairs(graph, rule([...part.keys()]));
    for (const [i, id] of ids.entries()) {
      if (i % 1_000 === 0 && graph.deadline.needsPause) await graph.deadline.pause();
      if (known.some((it) => it.has(id))) continue;
      const cause = part.get(causeIds[i])!;
      const rival = effects.get(id)?.previous;
      if (rival && (rival.depth - cause.depth || rival.id - cause.id) <= 0) continue;
      if (!rival) graph.budget.hold(2 * BYTES.item);
      effects.set(id, { id, extent, depth: cause.depth + 1, previous: cause });
    }
  }
  return effects;
}
