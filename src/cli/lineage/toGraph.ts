import type { Node } from '../queries/loadNeighbours';
import type { Lineage, Step } from './traceLineage';

export interface Graph {
  /** The resource asked for comes first. */
  nodes: GraphNode[];
  links: { upstream: string; downstream: string }[];
}

export interface GraphNode extends Node {
  /** More lies beyond it than the depth that was asked for. */
  continues: boolean;
}

/** Both directions as one picture, with each node and link once. */
export function toGraph(lineages: Lineage[]): Graph {
  const nodes = new Map<string, GraphNode>();
  const links = new Map<string, Graph['links'][number]>();
  const add = ({ uri, type, name, parent, continues }: Step): void => {
    continues ||= nodes.get(uri)?.continues ?? false;
    nodes.set(uri, { uri, type, name, parent, continues });
  };
  for (const { direction, starts, steps } of lineages) {
    starts.forEach(add);
    for (const step of steps.values()) {
      for (const next of step.next) {
        add(next);
        const [from, to] = direction === 'upstream' ? [next, step] : [step, next];
        links.set(`${from.uri}\n${to.uri}`, { upstream: from.uri, downstream: to.uri });
      }
    }
  }
  return { nodes: [...nodes.values()], links: [...links.values()] };
}
