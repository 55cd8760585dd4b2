import type { Observation } from '../../model/records';
import { describe } from './describe';
import { nodeFields, upstreamTables } from './lineage';
import type { Node, Project } from './Project';

/** These read the warehouse, so impact from a table must reach them. */
const CONSUMER_TYPES = ['exposure', 'semantic_model', 'metric'];

export function observeNode(node: Node, project: Project): Observation {
  const { manifest, table, catalog } = node;
  const tables = CONSUMER_TYPES.includes(manifest.resource_type) ? upstreamTables(node) : [];
  return {
    uri: node.uri,
    properties: {
      type: `dbt_${manifest.resource_type}`,
      name: manifest.name,
      subtype: manifest.type,
      parent_container: project.uri,
      ...describe(manifest, catalog?.metadata.comment),
      native_owners: node.owners.length > 0 ? node.owners : undefined,
      unique_id: manifest.unique_id,
      package_name: manifest.package_name,
      path: manifest.original_file_path,
      source_name: manifest.source_name,
      materialized: manifest.config?.materialized,
      version: manifest.version?.toString(),
      access: manifest.access,
      group: manifest.group,
      url: manifest.url,
      maturity: manifest.maturity,
      language: manifest.language,
      raw_code: manifest.raw_code,
      // The next import reads these three back, where its own artifacts lack them.
      relation_name: table?.relationName,
      compiled_code: node.sql,
      catalog: catalog?.metadata,
    },
    relationships: {
      upstream: [...node.parents.map((parent) => parent.uri), ...tables],
      upstream_fields: nodeFields(node.references, node),
    },
  };
}
