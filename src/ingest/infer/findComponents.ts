/**
 * Groups nodes into strongly connected components: those that lie on a cycle together share one. A
 * component comes after all that it depends on. This is Tarjan's algorithm, with a stack of its own,
 * since a chain of views may be deeper than the call stack.
 */
export function findComponents<Node>(
  nodes: Iterable<Node>,
  dependenciesOf: (node: Node) => Node[],
): Node[][] {
  const components: Node[][] = [];
  /** Visited nodes that have no component yet. */
  const open: Node[] = [];
  /** Each visited node's index in `open`, or Infinity once it has a component. */
  const indexes = new Map<Node, number>();
  const path: { index: number; lowest: number; left: Node[] }[] = [];
  const visit = (node: Node): void => {
    const index = open.push(node) - 1;
    indexes.set(node, index);
    path.push({ index, lowest: index, left: [...dependenciesOf(node)] });
  };

  for (const root of nodes) {
    if (!indexes.has(root)) visit(root);
    for (let step; (step = path.at(-1));) {
      const next = step.left.at(-1);
      if (next !== undefined && !indexes.has(next)) {
        visit(next);
      } else if (next !== undefined) {
        step.lowest = Math.min(step.lowest, indexes.get(next)!);
        step.left.pop();
      } else if (path.pop()!.lowest < step.index) {
        indexes.set(open[step.index], step.lowest);
      } else {
        const component = open.splice(step.index);
        for (const node of component) indexes.set(node, Infinity);
        components.push(component);
      }
    }
  }
  return components;
}
