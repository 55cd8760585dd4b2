import { childUri } from '../../model/buildUri';
import type { Observation } from '../../model/records';
import type { ColumnTracer } from './ColumnTracer';
import type { DeclaredDependencies } from './DeclaredDependencies';
import { mergeObservations } from './mergeObservations';
import { observeColumns } from './observeColumns';
import { observeNode } from './observeNode';
import { observeSemanticModel } from './observeSemanticModel';
import { observeTable } from './observeTable';
import type { Node, Project } from './Project';

export async function observeProject(
  project: Project,
  tracer: ColumnTracer,
  declared: DeclaredDependencies,
): Promise<Observation[]> {
  const { uri, name, platform, nodes } = project;
  const properties = { type: 'dbt_project', name, database_technology: platform.technology };
  const observations: Observation[] = [{ uri, properties }];

  // These go first, since an expression may name a column that nothing else has told of.
  for (const node of nodes.filter(isOfType('semantic_model'))) {
    observations.push(...(await observeSemanticModel(node, project, tracer)));
  }
  const measures = measureUris(nodes);
  // What builds a table says more about it than a source that only reads it.
  const ordered = ['model', 'snapshot', 'seed', 'source', 'metric', 'exposure'].flatMap((type) =>
    nodes.filter(isOfType(type)),
  );
  for (const node of ordered) {
    const own = observeNode(node, project);
    const warehouse = node.table ? observeTable(node, node.table, platform) : [];
    addUpstream(own, measuresOf(node, measures));
    addUpstream(warehouse.at(-1) ?? own, declared.of(...node.columns.values()));
    observations.push(own, ...warehouse, ...observeColumns(node, declared));
  }
  return mergeObservations(observations);
}

function isOfType(type: string): (node: Node) => boolean {
  return (node) => node.manifest.resource_type === type;
}

/** A measure's name is unique in its project. */
function measureUris(nodes: Node[]): Map<string, string> {
  return new Map(
    nodes.flatMap(({ uri, manifest }) =>
      manifest.measures.map(({ name }) => [name, childUri(uri, 'measure', name)]),
    ),
  );
}

function measuresOf({ manifest }: Node, uris: Map<string, string>): string[] {
  const { measure, input_measures = [] } = manifest.type_params ?? {};
  return [measure ?? [], input_measures].flat().flatMap(({ name }) => uris.get(name) ?? []);
}

function addUpstream(observation: Observation, uris: string[]): void {
  const upstream = new Set([...(observation.relationships?.upstream ?? []), ...uris]);
  observation.relationships = { ...observation.relationships, upstream: [...upstream] };
}
