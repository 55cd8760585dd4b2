import type { Observation, Properties, RelationshipEntry, SqlClause } from '../../model/records';
import { childUri, type Platform, relationUri } from '../../model/uri';
import { Observations } from '../kit/Observations';
import {
  columnRecord,
  containerRecords,
  type Containers,
  tableRecord,
} from '../kit/warehouseRecords';
import type { Documented, SemanticField } from './artifactSchemas';
import { type ColumnTracer, nameOf } from './ColumnTracer';
import type { DeclaredDependencies } from './DeclaredDependencies';
import { findColumn } from './findColumns';
import { nodeFields, statementReferences, tableFields, upstreamTables } from './lineage';
import type { Column, Node, NodeTable, Project } from './Project';

export async function observeProject(
  project: Project,
  tracer: ColumnTracer,
  declared: DeclaredDependencies,
): Promise<Observation[]> {
  const { uri, name, platform, nodes } = project;
  const properties = { type: 'dbt_project', name, database_technology: platform.technology };
  const observations: Observation[] = [{ uri, properties }];

  // Semantic models go first, since their expressions may name columns that nothing else lists.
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
  // A seed and a source may name one table.
  const merged = new Observations();
  for (const observation of observations) merged.merge(observation);
  return merged.toRecords();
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
  const upstream = [...(observation.relationships?.upstream ?? []), ...uris];
  observation.relationships = { ...observation.relationships, upstream };
}

/** The nodes that only read the warehouse. Impact from a table must reach them directly. */
const CONSUMER_TYPES = ['exposure', 'semantic_model', 'metric'];

function observeNode(node: Node, project: Project): Observation {
  const { manifest, table, catalog } = node;
  const tables = CONSUMER_TYPES.includes(manifest.resource_type) ? upstreamTables(node) : [];
  return {
    uri: node.uri,
    properties: {
      type: `dbt_${manifest.resource_type}`,
      name: manifest.name,
      subtype: manifest.type,
      parent_container: project.uri,
      ...documentedProperties(manifest, catalog?.metadata.comment),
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

/** By the catalog's table type or dbt's materialization. The first match counts. */
const SUBTYPES: [subtype: string, pattern: RegExp][] = [
  ['materialized_view', /materialized|dynamic/i],
  ['view', /view/i],
  ['external_table', /external|foreign/i],
  ['base_table', /table|incremental|seed|snapshot/i],
];

/** Returns the table that a node defines, with its schema and database. */
function observeTable(node: Node, table: NodeTable, platform: Platform): Observation[] {
  const { manifest, catalog } = node;
  const containers = containersOf(table, platform);
  // The manifest may name a database that is no level of the URI, as on MySQL.
  const databaseName = { database_database: table.database };
  const kind = catalog?.metadata.type ?? manifest.config?.materialized ?? '';
  const observation: Observation = {
    ...tableRecord(
      { ...containers, uri: table.uri, name: table.name },
      {
        ...databaseName,
        subtype: SUBTYPES.find(([, pattern]) => pattern.test(kind))?.[0],
        ...documentedProperties(manifest, catalog?.metadata.comment),
        native_owners: node.owners.length > 0 ? node.owners : undefined,
      },
    ),
    relationships: {
      definers: [node.uri],
      upstream: upstreamTables(node).filter((uri) => uri !== table.uri),
      upstream_fields: tableFields(statementReferences(node), node),
    },
  };
  return [...containerRecords(containers, databaseName), observation];
}

function containersOf({ database, schema }: NodeTable, platform: Platform): Containers {
  const schemaUri = relationUri(platform, { database, schema });
  const databaseUri = relationUri(platform, { database });
  const hasDatabase = database !== undefined && databaseUri !== schemaUri;
  return {
    technology: platform.technology,
    database: hasDatabase ? { uri: databaseUri, name: database } : undefined,
    schema: schema ? { uri: schemaUri, name: schema } : undefined,
  };
}

/** Yields each column twice: under the node, and under its table. The first defines the second. */
function* observeColumns(node: Node, declared: DeclaredDependencies): Iterable<Observation> {
  for (const column of node.columns.values()) {
    const own = observeColumn(node.uri, column);
    const sources = column.lineage?.sources ?? [];
    const upstream = declared.of(column);
    yield { ...own, relationships: { upstream, upstream_fields: nodeFields(sources, node) } };
    if (!node.table) continue;
    yield {
      ...observeColumn(node.table.uri, column),
      relationships: { definers: [own.uri], upstream, upstream_fields: tableFields(sources, node) },
    };
  }
}

function observeColumn(parentUri: string, column: Column): Observation {
  const { name, ordinal: position, documentation, comment } = column;
  const dataType = column.dataType ?? documentation?.data_type;
  return columnRecord(
    parentUri,
    { name, position, dataType },
    {
      ...documentedProperties(documentation, comment),
      comment,
      lineage_status: lineageStatus(column),
    },
  );
}

function lineageStatus({ lineage }: Column): string | undefined {
  if (!lineage) return undefined;
  if (!lineage.traced) return 'incomplete';
  return lineage.sources.length > 0 ? 'traced' : 'constant';
}

/** Returns a semantic model, and its measures and dimensions with the columns that they read. */
async function observeSemanticModel(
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
          ...documentedProperties(field),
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

/** The properties that anything documented in dbt has. A warehouse comment is the fallback. */
function documentedProperties(documented: Documented | undefined, comment?: string): Properties {
  const meta = { ...documented?.meta, ...documented?.config?.meta };
  const tags = new Set([documented?.tags ?? [], documented?.config?.tags ?? []].flat());
  return {
    description: documented?.description ?? comment,
    label: documented?.label,
    tags: tags.size > 0 ? [...tags].sort() : undefined,
    meta: Object.keys(meta).length > 0 ? meta : undefined,
  };
}
