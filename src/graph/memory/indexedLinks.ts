import type { Relationship } from '../../eql/relationships';
import type { GraphReader } from '../GraphReader';
import type { Adjacency } from '../walks/Adjacency';
import type { Hierarchy } from './Hierarchy';
import type { Structure } from './Structure';

/** A relationship's links as the adjacency index holds them. Undefined where Postgres has to serve. */
export async function indexedLinks(
  graph: GraphReader,
  { link, forward }: Relationship,
): Promise<Adjacency | undefined> {
  if (graph.asOf || link === 'usage' || link === 'membership' || link === 'value') return undefined;
  const index = await graph.session.index();
  if (!index) return undefined;
  const { size, children } = index.hierarchy;
  switch (link) {
    case 'containment':
      return forward ? children : { size, forEachNeighbour: toParent(index.hierarchy) };
    case 'dependency':
      return { size, forEachNeighbour: forward ? toDependents(index) : toDependencies(index) };
    default:
      return index.edges[link][forward ? 'forward' : 'backward'];
  }
}

type Step = Adjacency['forEachNeighbour'];

function toParent(hierarchy: Hierarchy): Step {
  return (id, visit) => {
    const parent = hierarchy.parentOf(id);
    if (parent && hierarchy.traitsOf(id).present) visit(parent, id);
  };
}

// The rest is eql/dependencies.ts over the index. A test holds the two to the same steps.

/** `definitions` may be fewer than the index holds. */
export function toDependents(
  { edges, hierarchy }: Structure,
  definitions = edges.definition.forward,
): Step {
  return (id, visit) => {
    const parent = hierarchy.parentOf(id);
    edges.lineage.forward.forEachNeighbour(id, visit);
    definitions.forEachNeighbour(id, visit);
    edges.field.forward.forEachNeighbour(id, (reader) => {
      visit(reader, id);
      const chart = hierarchy.parentOf(reader);
      if (chart !== parent && isShown(hierarchy, reader)) visit(chart, id);
    });
    const visitReader = (reader: number): void => {
      const whole = isPartOfParent(hierarchy, reader) ? hierarchy.parentOf(reader) : reader;
      if (whole !== id) visit(whole, id);
    };
    hierarchy.children.forEachNeighbour(id, (child) => {
      if (isPartOfParent(hierarchy, child))
        edges.field.forward.forEachNeighbour(child, visitReader);
    });
    if (isPlaced(hierarchy, id)) visit(parent, id);
  };
}

function toDependencies({ edges, hierarchy }: Structure): Step {
  return (id, visit) => {
    const visitHolder = (input: number): void => {
      const holder = hierarchy.parentOf(input);
      if (holder !== id && isPartOfParent(hierarchy, input)) visit(holder, id);
    };
    const visitOutside = (input: number): void => {
      if (hierarchy.parentOf(input) !== id) visit(input, id);
    };
    edges.lineage.backward.forEachNeighbour(id, visit);
    edges.definition.backward.forEachNeighbour(id, visit);
    edges.field.backward.forEachNeighbour(id, visit);
    if (!isPartOfParent(hierarchy, id)) edges.field.backward.forEachNeighbour(id, visitHolder);
    hierarchy.children.forEachNeighbour(id, (child) => {
      if (isPartOfParent(hierarchy, child))
        edges.field.backward.forEachNeighbour(child, visitHolder);
      if (isShown(hierarchy, child)) edges.field.backward.forEachNeighbour(child, visitOutside);
      if (isPlaced(hierarchy, child)) visit(child, id);
    });
  };
}

/** Whether it is a chart or a page that a page or a dashboard holds. */
export function isPlaced(hierarchy: Hierarchy, id: number): boolean {
  const part = hierarchy.traitsOf(id);
  if (!part.present || part.type === 'column') return false;
  if (part.kind !== 'chart' && !part.type.endsWith('_page')) return false;
  const whole = hierarchy.traitsOf(hierarchy.parentOf(id));
  return whole.kind === 'dashboard' || whole.type.endsWith('_page');
}

function isPartOfParent(hierarchy: Hierarchy, id: number): boolean {
  const { type, isField } = hierarchy.traitsOf(id);
  const parent = hierarchy.parentOf(id);
  if (!isField || !parent) return false;
  return type === 'column' || hierarchy.traitsOf(parent).kindOfType !== 'container';
}

function isShown(hierarchy: Hierarchy, id: number): boolean {
  const { type, isField } = hierarchy.traitsOf(id);
  if (!isField || type === 'column') return false;
  const { kind } = hierarchy.traitsOf(hierarchy.parentOf(id));
  return kind === 'chart' || kind === 'dashboard';
}
