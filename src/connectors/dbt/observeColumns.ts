import { columnUri } from '../../model/buildUri';
import { normalizeDataType } from '../../model/normalizeDataType';
import type { Observation } from '../../model/records';
import type { DeclaredDependencies } from './DeclaredDependencies';
import { describe } from './describe';
import { nodeFields, tableFields } from './lineage';
import type { Column, Node } from './Project';

/** Each column stands under the node and under its table. The first defines the second. */
export function* observeColumns(node: Node, declared: DeclaredDependencies): Iterable<Observation> {
  for (const column of node.columns.values()) {
    const uri = columnUri(node.uri, column.name);
    const properties = columnProperties(column);
    const sources = column.lineage?.sources ?? [];
    const upstream = declared.of(column);
    yield {
      uri,
      properties: { ...properties, parent_container: node.uri },
      relationships: { upstream, upstream_fields: nodeFields(sources, node) },
    };
    if (!node.table) continue;
    yield {
      uri: columnUri(node.table.uri, column.name),
      properties: { ...properties, parent_container: node.table.uri },
      relationships: { definers: [uri], upstream, upstream_fields: tableFields(sources, node) },
    };
  }
}

function columnProperties(column: Column): Observation['properties'] {
  const dataType = column.dataType ?? column.documentation?.data_type;
  return {
    type: 'column',
    name: column.name,
    ...describe(column.documentation, column.comment),
    comment: column.comment,
    ordinal_position: column.ordinal,
    native_data_type: dataType,
    normalized_data_type: dataType && normalizeDataType(dataType),
    lineage_status: lineageStatus(column),
  };
}

function lineageStatus({ lineage }: Column): string | undefined {
  if (!lineage) return undefined;
  if (!lineage.traced) return 'incomplete';
  return lineage.sources.length > 0 ? 'traced' : 'constant';
}
