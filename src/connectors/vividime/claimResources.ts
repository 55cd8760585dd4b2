import type { Claims } from './Claims';
import type { Graph } from './Graph';

export function claimResources(graph: Graph, claims: Claims): void {
  const { uris } = claims;
  for (const resource of graph.resources.values()) {
    const { row, subtype, upstream } = resource;
    const parent = graph.parentOf(resource);
    const claim = claims.of(resource);
    Object.assign(claim.properties, {
      subtype,
      parent_container: parent && uris.of(parent),
      native_id: row.id,
      native_type: row.type,
      path: parent ? undefined : row.path,
      extra_data: row.extra_data,
    });
    for (const read of upstream) claim.upstream.add(uris.of(read));
  }
}
