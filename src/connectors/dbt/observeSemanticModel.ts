import { childUri } from '../../model/buildUri';
import type { Observation, RelationshipEntry, SqlClause } from '../../model/records';
import { type ColumnTracer, nameOf } from './ColumnTracer';
import { describe } from './describe';
import { findColumn } from './findColumns';
import { nodeFields, tableFields } from './lineage';
import type { SemanticField } from './manifest';
import { observeNode } from './observeNode';
import type { Node, Project } from './Project';

/** A semantic model, with its measures and dimensions and the columns that they come from. */
export async function observeSemanticModel(
  node: Node,
  project: Project,
  tracer: ColumnTracer,
): Promise<Observation[]> {
  const { measures, dimensions, entities } = node.manifest;
  const observations: Observation[] = [];
  for (const [kind, fields] of Object.entries({ measure: measures, dimension: dimensions })) {
    for (const field of fields) {
      observations.push({
        uri: childUri(node.uri, kind, field.name),
        properties: {
          type: `dbt_${kind}`,
          name: field.name,
          parent_container: node.uri,
          ...describe(field),
          raw_code: field.expr?.toString(),
          column_kind: field.agg ?? field.type,
          is_dimension: kind === 'dimension',
        },
        relationships: { upstream_fields: await columnsRead(field, 'SELECT', node, tracer) },
      });
    }
  }
  const joinKeys: RelationshipEntry[] = [];
  for (const entity of entities)
    joinKeys.push(...(await columnsRead(entity, 'JOIN', node, tracer)));
  const model = observeNode(node, project);
  model.relationships = { ...model.relationships, upstream_fields: joinKeys };
  return [model, ...observations];
}

async function columnsRead(
  { name, expr }: SemanticField,
  clause: SqlClause,
  node: Node,
  tracer: ColumnTracer,
): Promise<RelationshipEntry[]> {
  const [model] = node.parents;
  if (!model) return [];
  const from = model.table?.relationName ?? nameOf(model).join('.');
  const trace = await tracer.trace(node, `select ${expr ?? name}\nas result from ${from}`);
  const references = (trace?.columns[0]?.lineage.sources ?? [])
    .filter(({ column }) => findColumn(model, column))
    .map((source) => ({ ...source, clause }));
  return [...nodeFields(references, node), ...tableFields(references, node)];
}
