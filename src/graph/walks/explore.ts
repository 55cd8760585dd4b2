/** An edge seen from the end that a walk comes from. */
export type Step = [near: number, far: number, ...rest: unknown[]];

/**
 * Fetches every edge within `maxDepth` hops of the starts, by its near end. It takes one fetch for
 * each level, however many starts there are.
 */
export async function explore<Edge extends Step>(
  starts: number[],
  maxDepth: number,
  fetch: (ids: number[]) => Promise<Edge[]>,
): Promise<Map<number, Edge[]>> {
  const edges = new Map<number, Edge[]>();
  let frontier = [...new Set(starts)];
  for (let depth = 0; depth < maxDepth && frontier.length > 0; depth++) {
    for (const id of frontier) edges.set(id, []);
    const next = new Set<number>();
    for (const edge of await fetch(frontier)) {
      edges.get(edge[0])!.push(edge);
      if (!edges.has(edge[1])) next.add(edge[1]);
    }
    frontier = [...next];
  }
  return edges;
}
