import { loadResource, type ResourceNode } from './ResourceNode';

/** From the parent outward. On a cycle, each container appears once. */
export async function loadContainerChain(start: ResourceNode): Promise<ResourceNode[]> {
  const chain = new Map<number, ResourceNode>();
  let { parentId } = start;
  while (parentId !== null && !chain.has(parentId)) {
    const parent = await loadResource(start.graph, parentId);
    chain.set(parentId, parent);
    ({ parentId } = parent);
  }
  return [...chain.values()];
}
