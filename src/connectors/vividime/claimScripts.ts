import type { Claims } from './Claims';
import type { Graph, Resource } from './Graph';
import type { Repository } from './tables';

/** Puts each script on its dataset and its statement. Returns the scripts by dataset. */
export function claimScripts(
  repository: Repository,
  graph: Graph,
  claims: Claims,
): Map<Resource, string> {
  const scripts = new Map<Resource, string>();
  for (const { resource_id, script } of repository.SCRIPT ?? []) {
    const dataset = graph.find(resource_id, 'SCRIPT');
    if (!dataset || !script) continue;
    const code = script.replace(/\r\n?/g, '\n');
    scripts.set(dataset, code);
    for (const resource of [dataset, graph.statementOf(dataset)]) {
      if (resource) claims.of(resource).properties.raw_code = code;
    }
  }
  return scripts;
}
