import { type Relationship, RELATIONSHIPS } from '../../../eql/relationships';
import { BYTES } from '../../../graph/Budget';
import type { GraphReader } from '../../../graph/GraphReader';
import { listResources } from '../../../graph/resources/listResources';
import type { ResourceNode } from '../../../graph/resources/ResourceNode';
import { loadNeighbours } from '../../../graph/search/loadNeighbours';
import { loadProperty } from '../../../graph/search/loadProperty';
import { quote, UserError } from '../../../model/errors';
import { parseOrder } from '../../../model/parseOrder';
import { didYouMean } from '../../../model/suggest';

const MOST_VALUES = 250_000;
const PLURALS = new Map([
  ['children', 'child'],
  ['definers', 'definer'],
  ['users', 'user'],
  ['members', 'member'],
  ['groups', 'group'],
]);

export interface FlatListing {
  eql?: string;
  properties: string[];
  relationships: string[];
  /** Each as `parseOrder` reads it. */
  sorting: string[];
  /** From 1. */
  page: number;
  page_size: number;
  include_count?: boolean;
  /** Give each related resource as an object, with its role. */
  extended_relationships?: boolean;
}

type Field = [name: string, read: (node: ResourceNode) => Promise<unknown>];

/** One numbered page of resources, each an object of the properties and relationships asked for. */
export async function listFlat(graph: GraphReader, listing: FlatListing): Promise<object> {
  const { eql, sorting, page, page_size: first, include_count: counted = true } = listing;
  const fields = fieldsOf(listing);
  if (fields.length * first > MOST_VALUES) {
    const message = `A page may hold ${MOST_VALUES} values. Ask for a smaller page_size.`;
    throw new UserError(message, 'PAGE_TOO_LARGE');
  }
  const orderBy = sorting.map(parseOrder);
  const list = await listResources(graph, { eql, orderBy, first, offset: (page - 1) * first });
  const [nodes, count] = await Promise.all([list.nodes(), counted ? list.totalCount() : null]);
  graph.budget.hold(nodes.length * fields.length * BYTES.lookUp.object);
  const resources = nodes.map(async (node) =>
    Object.fromEntries(
      await Promise.all(fields.map(async ([name, read]) => [name, await read(node)])),
    ),
  );
  return { resources: await Promise.all(resources), count };
}

function fieldsOf({ properties, relationships, extended_relationships }: FlatListing): Field[] {
  const property = (name: string): Field => [
    name,
    ({ graph, id }) => loadProperty(graph, id, { name, lenient: true }),
  ];
  const related = (name: string): Field => {
    const relationship = relationshipNamed(name);
    const read: Field[1] = async ({ graph, id }) => {
      const neighbours = await loadNeighbours(graph, id, relationship);
      return extended_relationships ? neighbours : neighbours.map(({ uri }) => uri);
    };
    return [name, read];
  };
  return [...properties.map(property), ...relationships.map(related)];
}

function relationshipNamed(name: string): Relationship {
  const relationship = RELATIONSHIPS.get(PLURALS.get(name) ?? name);
  if (relationship) return relationship;
  const hint = didYouMean(name, [...RELATIONSHIPS.keys(), ...PLURALS.keys()]);
  throw new UserError(`There is no relationship ${quote(name)}.${hint}`);
}
