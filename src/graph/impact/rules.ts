import { FIELD_TYPES } from '../../db/fragments';
import { sql, type Sql } from '../../db/sql';
import { dependencySteps } from '../../eql/dependencies';
import { BY_EDIT } from '../../model/edges';
import { kindOf } from '../../model/kinds';
import type { GraphReader } from '../GraphReader';
import { isPlaced, toDependents } from '../memory/indexedLinks';
import { loadSurroundings } from '../memory/loadStructure';
import { PackedAdjacency } from '../memory/PackedAdjacency';
import { viewOf } from '../timeframe';
import { readPairs } from '../walks/readPairs';

// How an effect passes from one resource to the next. docs/impact.md states the rules.

/** Reads what it needs for some affected ids, and returns a way to visit what each of those affects. */
export type Rule = (graph: GraphReader, ids: number[]) => Promise<Step>;

type Step = (id: number, affect: Affect) => void;
type Affect = (id: number) => void;

/** A chart's edge to its own dashboard is left to `holders`, or one chart would take all the others with it. */
export const dependents: Rule = async (graph, ids) => {
  const { edges, hierarchy } = await loadSurroundings(graph, ids, 'dependents');
  const outside = (chart: number, affect: Affect): Affect => {
    const page = hierarchy.parentOf(chart);
    return (id) => id === page || id === hierarchy.parentOf(page) || affect(id);
  };
  return (id, affect) => {
    const isChart = hierarchy.traitsOf(id).kind === 'chart';
    edges.lineage.forward.forEachNeighbour(id, isChart ? outside(id, affect) : affect);
    edges.field.forward.forEachNeighbour(id, affect);
    edges.definition.forward.forEachNeighbour(id, affect);
    hierarchy.children.forEachNeighbour(id, affect);
  };
};

/** The parents of fields, and the pages and dashboards that show charts. */
export const holders: Rule = async (graph, ids) => {
  const { edges, hierarchy } = await loadSurroundings(graph, ids, 'readers');
  const dashboards =
    (affect: Affect): Affect =>
    (id) =>
      hierarchy.traitsOf(id).kind === 'dashboard' && affect(id);
  return (id, affect) => {
    const { isField, kind } = hierarchy.traitsOf(id);
    const parent = hierarchy.parentOf(id);
    if (parent && (isField || isPlaced(hierarchy, id))) affect(parent);
    if (!isField && kind === 'chart')
      edges.lineage.forward.forEachNeighbour(id, dashboards(affect));
  };
};

export const definersOfTables: Rule = async (graph, ids) => {
  const { edges, hierarchy } = await loadSurroundings(graph, ids, 'definers');
  return (id, affect) => {
    if (hierarchy.traitsOf(id).type === 'table')
      edges.definition.backward.forEachNeighbour(id, affect);
  };
};

/** For a rule that asks who stated an edge, which memory does not hold. It selects pairs of cause and effect. */
function inPostgres(select: (ids: number[]) => Sql): Rule {
  return async (graph, ids) => {
    const links = await readLinks(graph, select(ids));
    return (id, affect) => links.forEachNeighbour(id, affect);
  };
}

async function readLinks(graph: GraphReader, pairs: Sql): Promise<PackedAdjacency> {
  const [causes, effects] = await readPairs(graph, pairs);
  return PackedAdjacency.EMPTY.with([...causes].map((id, i) => [id, effects[i], 1]));
}

/**
 * Whether a field-level edge named `input` leads into a resource or its fields, and meets a condition.
 * One that a person added does not count, since it does not say that there are no others.
 */
function isTraced(id: Sql, condition = sql`true`): Sql {
  return sql`EXISTS (
    SELECT FROM edge AS input WHERE kind = 'field' AND closed_revision IS NULL AND ${condition}
      AND scope_id <> ${BY_EDIT}
      AND to_id = ANY(${id} || ARRAY(
        SELECT id FROM resource WHERE parent_id = ${id} AND type = ANY(${FIELD_TYPES}))))`;
}

/**
 * Selects the readers of which nothing tells what fields they use. Field-level lineage tells if it
 * comes from what is read, directly or through one dataset. So does any that a table or its code got
 * together with the edge, since a tool that traces SQL traces all of it.
 */
export const untracedDownstream = inPostgres((ids) => {
  const tells = sql`(
    (input.scope_id = read.scope_id
      AND (SELECT ${kindOf()} FROM resource WHERE id = read.to_id) IN ('table', 'transformation'))
    OR (SELECT parent_id = read.from_id OR EXISTS (
          SELECT FROM edge WHERE (from_id, to_id) = (read.from_id, parent_id)
            AND kind = 'lineage' AND closed_revision IS NULL)
        FROM resource WHERE id = input.from_id))`;
  return sql`
    SELECT from_id, to_id FROM edge AS read
    WHERE from_id = ANY(${ids}) AND kind = 'lineage' AND closed_revision IS NULL
    GROUP BY from_id, to_id HAVING NOT bool_or(${isTraced(sql`read.to_id`, tells)})
      AND (SELECT properties -> 'uses_no_fields' FROM resource WHERE id = read.to_id) IS DISTINCT FROM 'true'
    UNION ALL -- What uses a struct may use the affected field within it.
    SELECT from_id, to_id FROM edge
    WHERE from_id = ANY(${ids}) AND kind = 'field' AND closed_revision IS NULL`;
});

/** What a job writes is left out if it has field-level lineage, which then decides. */
export const possibleDependents: Rule = async (graph, ids) => {
  const index = await graph.session.index();
  if (!index) return possibleDependentsInPostgres(graph, ids);
  const definers = ids.filter((id) => index.edges.definition.forward.hasNeighbours(id));
  if (definers.length === 0) return toDependents(index);
  const untraced = sql`
    SELECT from_id, to_id FROM edge AS step
    WHERE from_id = ANY(${definers}) AND kind = 'definition' AND closed_revision IS NULL
      AND NOT ${isTraced(sql`step.to_id`)}`;
  return toDependents(index, await readLinks(graph, untraced));
};

const possibleDependentsInPostgres = inPostgres(
  (ids) => sql`
  SELECT from_id, to_id FROM (${dependencySteps(viewOf({}), 'from')}) AS step
  WHERE from_id = ANY(${ids})
  GROUP BY from_id, to_id
  HAVING bool_or(kind IS DISTINCT FROM 'definition') OR NOT ${isTraced(sql`step.to_id`)}`,
);
