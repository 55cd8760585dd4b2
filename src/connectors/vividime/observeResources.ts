import type { Observation } from '../../model/records';
import { Observations } from '../kit/Observations';
import type { Graph, Resource } from './Graph';
import type { Repository } from './tables';
import type { Uris } from './Uris';

/** The observations of one scope, which can be looked up by Vividime's resources. */
export class Scope extends Observations {
  constructor(readonly uris: Uris) {
    super();
  }

  /** Returns a resource's observation, which is added if need be. */
  of(resource: Resource): Observation {
    const { type, row } = resource;
    return this.add({
      uri: this.uris.of(resource),
      properties: { type, name: row.name || row.id },
    });
  }
}

export function observeResources(graph: Graph, scope: Scope): void {
  const { uris } = scope;
  for (const resource of graph.resources.values()) {
    const { row, subtype, upstream } = resource;
    const parent = graph.parentOf(resource);
    const observation = scope.of(resource);
    Object.assign(observation.properties, {
      subtype,
      parent_container: parent && uris.of(parent),
      native_id: row.id,
      native_type: row.type,
      path: parent ? undefined : row.path,
      extra_data: row.extra_data,
    });
    for (const read of upstream) scope.link(observation.uri, 'upstream', uris.of(read));
  }
}

/** Puts each script on its dataset and its statement. Returns the scripts by dataset. */
export function observeScripts(
  repository: Repository,
  graph: Graph,
  scope: Scope,
): Map<Resource, string> {
  const scripts = new Map<Resource, string>();
  for (const { resource_id, script } of repository.SCRIPT ?? []) {
    const dataset = graph.find(resource_id, 'SCRIPT');
    if (!dataset || !script) continue;
    const code = script.replace(/\r\n?/g, '\n');
    scripts.set(dataset, code);
    for (const resource of [dataset, graph.statementOf(dataset)]) {
      if (resource) scope.of(resource).properties.raw_code = code;
    }
  }
  return scripts;
}
