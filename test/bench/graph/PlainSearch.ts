import type { Node } from './generateGraph';

/** By position in `nodes`, nearest first. */
export type Depths = Map<number, number>;

type Step = (id: number) => number[];

/** Searches in memory that share no code with the server. */
export class PlainSearch {
  /** By resource-level lineage. */
  readonly readers: Step;
  readonly children: Step;
  private readonly fieldReaders: Step;

  constructor(private readonly nodes: Node[]) {
    this.readers = invert(nodes, (it) => (it.type === 'column' ? [] : it.upstream));
    this.fieldReaders = invert(nodes, (it) => (it.type === 'column' ? it.upstream : []));
    this.children = invert(nodes, (it) => (it.parent === undefined ? [] : [it.parent]));
  }

  /** On a cycle, that includes the start. */
  downstream(start: number) {
    return spread(new Map(this.readers(start).map((id) => [id, 1])), this.readers);
  }

  /** Those rules of docs/impact.md that bear on tables, columns and dashboards. Strongest first. */
  impact(changed: number) {
    const { nodes, readers, fieldReaders, children } = this;
    const whole = spread(new Map([[changed, 0]]), (id) =>
      readers(id).concat(fieldReaders(id), children(id)),
    );
    const spared = (ids: number[]) => ids.filter((id) => !whole.has(id));
    const partial = oneStep(whole, (id) =>
      nodes[id].type === 'column' ? spared([nodes[id].parent]) : [],
    );
    const isUntraced = (id: number) => children(id).every((column) => !nodes[column].upstream);
    const untraced = oneStep(partial, (id) => spared(readers(id)).filter(isUntraced));
    const possible = spread(untraced, (id) => spared(readers(id)));
    whole.delete(changed);
    for (const id of partial.keys()) possible.delete(id);
    return { WHOLE: whole, PARTIAL: partial, POSSIBLE: possible };
  }
}

/** Breadth first, since a loop over a Map also visits what is added meanwhile. */
function spread(depths: Depths, step: Step) {
  return oneStep(depths, step, depths);
}

function oneStep(from: Depths, step: Step, found: Depths = new Map()) {
  for (const [id, depth] of from) {
    for (const next of step(id)) if (!found.has(next)) found.set(next, depth + 1);
  }
  return found;
}

function invert(nodes: Node[], sourcesOf: (node: Node) => number[] | undefined): Step {
  const targets = new Map<number, number[]>();
  nodes.forEach((node, id) => {
    for (const from of sourcesOf(node) ?? []) {
      if (!targets.get(from)?.push(id)) targets.set(from, [id]);
    }
  });
  return (id) => targets.get(id) ?? [];
}
