import type { Client } from '../Client';
import { loadNeighbours, NODE, type Node, type Traversal } from '../queries/loadNeighbours';
import { loadResources } from '../queries/loadResources';
import { requireResources } from '../queries/requireResources';

export type Direction = 'upstream' | 'downstream';

export interface LineageRequest {
  directions: Direction[];
  depth: number;
  fields?: boolean;
  asOf?: Date;
}

/** What lies in one direction from a resource. */
export interface Lineage {
  direction: Direction;
  /** The resource and, in field-level lineage, those of its columns that have any. */
  starts: Step[];
  /** The starts and all that they reach, by URI. */
  steps: Map<string, Step>;
}

export interface Step extends Node {
  /** The least number of hops from a start. */
  depth: number;
  next: Step[];
  /** It is as deep as was asked for, and more lies beyond it. */
  continues: boolean;
}

/** Asks level by level, so that no limit on the size of one answer can cut the result short. */
export async function traceLineage(
  client: Client,
  uri: string,
  request: LineageRequest,
): Promise<Lineage[]> {
  const fields = request.fields ? `${NODE} columns { resource { ${NODE} } }` : NODE;
  type Root = Node & { columns?: { resource: Node }[] };
  const [{ columns = [], ...root }] = await requireResources<Root>(
    client,
    [uri],
    fields,
    request.asOf,
  );
  const origins = [root, ...columns.map(({ resource }) => resource)];
  return Promise.all(request.directions.map((it) => walk(client, origins, it, request)));
}

async function walk(
  client: Client,
  origins: Node[],
  direction: Direction,
  { depth: maxDepth, fields, asOf }: LineageRequest,
): Promise<Lineage> {
  const traversal: Traversal = fields ? `${direction}Fields` : direction;
  const steps = new Map<string, Step>();
  let frontier: string[] = [];
  const reach = (node: Node, depth: number): Step => {
    if (!steps.has(node.uri)) {
      steps.set(node.uri, { ...node, depth, next: [], continues: false });
      frontier.push(node.uri);
    }
    return steps.get(node.uri)!;
  };

  const [root, ...columns] = origins.map((node) => reach(node, 0));
  for (let depth = 1; depth <= maxDepth && frontier.length > 0; depth++) {
    const neighbours = await loadNeighbours(client, frontier, traversal, asOf);
    frontier = [];
    for (const [uri, nodes] of neighbours) {
      nodes.sort((a, b) => (a.uri < b.uri ? -1 : 1));
      steps.get(uri)!.next = nodes.map((node) => reach(node, depth));
    }
  }

  const count = `beyond: ${traversal}(first: 0) { totalCount }`;
  type Counted = { beyond: { totalCount: number } };
  for (const [uri, counted] of await loadResources<Counted>(client, frontier, count, asOf)) {
    steps.get(uri)!.continues = Boolean(counted?.beyond.totalCount);
  }
  return { direction, starts: [root, ...columns.filter(({ next }) => next.length > 0)], steps };
}
