import { createHash } from 'node:crypto';
import { UserError } from '../../model/errors';
import { childUri, type Platform, relationUri } from '../../model/uri';
import type { Manifest, ManifestNode } from './artifactSchemas';
import { isolateSql, renameRelations } from './compiledSql';
import type { DbtOptions } from './connector';
import type { Node, NodeTable, Project } from './Project';
import type { Artifacts } from './readArtifacts';

const RELATION_TYPES = ['model', 'seed', 'snapshot', 'source'];
const IMPORTED_TYPES = [...RELATION_TYPES, 'exposure', 'semantic_model', 'metric'];

export function buildProject({ manifest, catalog }: Artifacts, options: DbtOptions): Project {
  const { nodes, sources, exposures, semantic_models, metrics } = manifest;
  const entries = [...sources, ...nodes, ...semantic_models, ...metrics, ...exposures].filter(
    (entry) => IMPORTED_TYPES.includes(entry.resource_type) && entry.config?.enabled !== false,
  );
  const name = options.project || projectName(manifest);
  const uri = childUri('dbt', name);
  const platform = { technology: manifest.metadata.adapter_type, id: options.platformId };
  const mapSchema = schemaMapper(options.mapSchema ?? [], entries);

  const byId = new Map<string, Node>();
  for (const entry of entries) {
    byId.set(entry.unique_id, {
      manifest: entry,
      uri: childUri(uri, ...entry.unique_id.split('.')),
      parents: [],
      owners: ownersOf(entry, manifest),
      table: tableOf(entry, platform, mapSchema),
      catalog: catalog?.nodes[entry.unique_id] ?? catalog?.sources?.[entry.unique_id],
      kept: {},
      columns: new Map(),
      columnsComplete: false,
      references: [],
      outsideTables: [],
    });
  }
  for (const [id, node] of byId) {
    const parentIds = manifest.parent_map?.[id] ?? node.manifest.depends_on?.nodes ?? [];
    node.parents = [...new Set(parentIds)].sort().flatMap((parentId) => byId.get(parentId) ?? []);
    const sql = isolateSql(node.manifest);
    node.sql = sql && renameRelations(sql, node, (read) => read.manifest.relation_name);
  }
  return { name, uri, platform, nodes: parentsFirst([...byId.values()]), mapSchema };
}

/** Before v10, a manifest gives only the MD5 of the name. */
function projectName({ metadata, nodes, sources, macros }: Manifest): string {
  const packages = new Set([...nodes, ...sources, ...macros].map((entry) => entry.package_name));
  const name =
    metadata.project_name ??
    [...packages].find(
      (name) => name && createHash('md5').update(name).digest('hex') === metadata.project_id,
    );
  if (!name) throw new UserError('The manifest does not name its project. Pass --project NAME.');
  return name;
}

function ownersOf(entry: ManifestNode, { groups }: Manifest): string[] {
  const owner = entry.owner ?? groups.find((group) => group.name === entry.group)?.owner;
  return [owner?.email || owner?.name || []].flat();
}

function tableOf(
  entry: ManifestNode,
  platform: Platform,
  mapSchema: Project['mapSchema'],
): NodeTable | undefined {
  if (!RELATION_TYPES.includes(entry.resource_type)) return undefined;
  if (entry.config?.materialized === 'ephemeral') return undefined;
  const { database, schema: builtInto } = entry;
  const schema = builtInto && mapSchema(builtInto);
  const name = entry.identifier ?? entry.alias ?? entry.name;
  const relationName = entry.relation_name
    ?.split('.')
    .map((part, index, parts) =>
      schema && index === parts.length - 2 ? part.replace(builtInto, () => schema) : part,
    )
    .join('.');
  const uri = relationUri(platform, { database, schema, table: name });
  return { uri, database, schema, name, relationName };
}

/** dbt lists nodes in the order it parsed them, so they are sorted to make imports repeatable. */
function parentsFirst(nodes: Node[]): Node[] {
  const seen = new Set<Node>();
  const ordered: Node[] = [];
  const visit = (node: Node): void => {
    if (seen.has(node)) return;
    seen.add(node);
    node.parents.forEach(visit);
    ordered.push(node);
  };
  nodes.sort((a, b) => (a.uri < b.uri ? -1 : 1)).forEach(visit);
  return ordered;
}

/**
 * dbt builds a model with a custom schema into `<target schema>_<custom schema>`, so a pair that
 * maps the target schema maps those too, unless another pair names them.
 */
function schemaMapper(
  pairs: [from: string, to: string][],
  nodes: ManifestNode[],
): (schema: string) => string {
  const targets = new Map<string, string>();
  for (const [from, to] of pairs) {
    for (const { config } of nodes) {
      if (!config?.schema) continue;
      targets.set(`${from}_${config.schema}`.toLowerCase(), `${to}_${config.schema}`);
    }
  }
  for (const [from, to] of pairs) targets.set(from.toLowerCase(), to);
  return (schema) => targets.get(schema.toLowerCase()) ?? schema;
}
