import { FIELD_TYPES } from '../../db/fieldTypes';
import { sql, type Sql } from '../../db/sql';
import type { GraphReader } from '../GraphReader';

/** Strongest first. */
export const EXTENTS = ['WHOLE', 'PARTIAL', 'POSSIBLE'] as const;

export interface Effect {
  id: number;
  extent: (typeof EXTENTS)[number];
  /** Hops from a changed resource, which has 0 and no cause. */
  depth: number;
  cause?: Effect;
}

type Effects = Map<number, Effect>;

/** Selects, for some affected ids, pairs of an affected id and one that it affects in turn. */
type Rule = (ids: number[]) => Sql;

/** The strongest effect on everything that a change reaches. docs/impact.md states the rules. */
export async function spreadImpact(graph: GraphReader, changed: number[]): Promise<Effect[]> {
  const whole: Effects = new Map(changed.map((id) => [id, { id, extent: 'WHOLE', depth: 0 }]));
  const step = (causes: Effects, rule: Rule, extent: Effect['extent']): Promise<Effects> =>
    applyRule(graph, causes, rule, extent);

  await spread(whole, whole, (causes) => step(causes, dependents, 'WHOLE'));
  const parents = without(await step(whole, parentsOfFields, 'PARTIAL'), whole);
  const possible = without(await step(parents, untracedDownstream, 'POSSIBLE'), whole);
  await spread(possible, whole, (causes) => step(causes, downstream, 'POSSIBLE'));
  const definers = await step(new Map([...whole, ...parents]), definersOfTables, 'PARTIAL');

  const strongest = new Map([...possible, ...definers, ...parents, ...whole]);
  return [...strongest.values()].filter(({ depth }) => depth > 0);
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

/** Adds to `effects` what follows from them, until nothing is new or all that is new is `settled`. */
async function spread(
  effects: Effects,
  settled: Effects,
  follow: (causes: Effects) => Promise<Effects>,
): Promise<void> {
  for (let frontier = new Map(effects); frontier.size > 0;) {
    frontier = without(without(await follow(frontier), effects), settled);
    for (const [id, effect] of frontier) effects.set(id, effect);
  }
}

/** Of several causes, the nearest to the change explains an effect. */
async function applyRule(
  graph: GraphReader,
  causes: Effects,
  rule: Rule,
  extent: Effect['extent'],
): Promise<Effects> {
  const effects: Effects = new Map();
  if (causes.size === 0) return effects;
  const [{ pairs }] = await graph.query<{ pairs: [number, number][] | null }>(sql`
    SELECT json_agg(ARRAY[cause, id]) AS pairs FROM (${rule([...causes.keys()])}) AS it (cause, id)`);
  for (const [causeId, id] of pairs ?? []) {
    const cause = causes.get(causeId)!;
    const rival = effects.get(id)?.cause;
    if (rival && (rival.depth - cause.depth || rival.id - cause.id) <= 0) continue;
    effects.set(id, { id, extent, depth: cause.depth + 1, cause });
  }
  return effects;
}

function without(effects: Effects, known: Effects): Effects {
  for (const id of effects.keys()) if (known.has(id)) effects.delete(id);
  return effects;
}
