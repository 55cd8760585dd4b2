import type { StoredGraph, Warning } from '../Connector';
import type { CatalogEntry } from './artifactSchemas';
import { relationPattern, renameRelations } from './compiledSql';
import type { Node, Project } from './Project';

/** The properties that the last import left on a node and on its columns. */
interface EarlierNode {
  unique_id?: string;
  relation_name?: string;
  compiled_code?: string;
  catalog?: CatalogEntry['metadata'];
  columns: {
    name: string;
    native_data_type?: string;
    ordinal_position?: number;
    comment?: string;
  }[];
}

const NODE_TYPES = ['dbt_model', 'dbt_seed', 'dbt_snapshot', 'dbt_source'];

/**
 * Many dbt commands write no catalog, or compile only some models. What the artifacts lack is taken
 * from the same source's last import, so that every import is a whole snapshot: it loses nothing for
 * want of a file, and keeps nothing alive that has gone.
 */
export async function fillGaps(
  project: Project,
  source: string,
  stored: StoredGraph,
): Promise<Warning[]> {
  shareCatalogEntries(project.nodes);
  const uncatalogued = project.nodes.filter((node) => node.table && !node.catalog);
  const uncompiled = project.nodes.filter((node) => isWrittenInSql(node) && !node.sql);
  if (uncatalogued.length + uncompiled.length === 0) return [];

  const claims = await stored.children(source, project.uri, NODE_TYPES);
  const recalled = claims.map(
    ({ properties, columns }) => ({ ...properties, columns }) as EarlierNode,
  );
  const earlier = new Map(recalled.map((node) => [node.unique_id, node]));
  const earlierOf = (node: Node): EarlierNode | undefined => earlier.get(node.manifest.unique_id);
  const goneTables = findGoneTables(project, [...earlier.values()]);

  for (const node of uncatalogued) {
    node.catalog = toCatalogEntry(earlierOf(node));
    node.kept.catalog = !!node.catalog;
  }
  shareCatalogEntries(project.nodes);
  for (const node of uncompiled) {
    const former = earlierOf(node)?.compiled_code;
    const sql = former && renameRelations(former, node, (read) => earlierOf(read)?.relation_name);
    if (!sql || (goneTables && sql.match(goneTables))) continue;
    node.sql = sql;
    node.kept.sql = true;
  }
  return [...catalogWarning(uncatalogued), ...compiledCodeWarning(uncompiled)];
}

/** A seed and a source may name one table, and the catalog may list it under only one of them. */
function shareCatalogEntries(nodes: Node[]): void {
  const listed = new Map(nodes.filter((it) => it.catalog).map((it) => [it.table?.uri, it]));
  for (const node of nodes) {
    if (node.table) node.catalog ??= listed.get(node.table.uri)?.catalog;
  }
}

function isWrittenInSql({ manifest }: Node): boolean {
  return ['model', 'snapshot'].includes(manifest.resource_type) && manifest.language !== 'python';
}

/** SQL that reads a table which has left the project is out of date. */
function findGoneTables({ nodes }: Project, earlier: EarlierNode[]): RegExp | undefined {
  const present = new Set(nodes.map((node) => node.table?.relationName));
  const gone = earlier.flatMap(({ relation_name: name }) =>
    !name || present.has(name) ? [] : name,
  );
  return gone.length > 0 ? relationPattern(gone) : undefined;
}

function toCatalogEntry(node?: EarlierNode): CatalogEntry | undefined {
  if (!node?.catalog) return undefined;
  const columns = node.columns.map((column) => ({
    name: column.name,
    type: column.native_data_type,
    index: column.ordinal_position,
    comment: column.comment,
  }));
  return { metadata: node.catalog, columns };
}

function catalogWarning(nodes: Node[]): Warning[] {
  if (nodes.length === 0) return [];
  const kept = nodes.filter((node) => node.catalog).length;
  const message =
    `No catalog covers ${nodes.length} of the nodes. The columns known before are kept for ${kept}; ` +
    'any others have those that their SQL and documentation name. "dbt docs generate" writes a catalog.';
  return [{ code: 'DBT_NO_CATALOG', message }];
}

function compiledCodeWarning(nodes: Node[]): Warning[] {
  if (nodes.length === 0) return [];
  const kept = nodes.filter((node) => node.sql).length;
  const message =
    `The manifest has no compiled code for ${nodes.length} of the nodes. The column lineage of an ` +
    `earlier import is kept for ${kept}; any others have none. "dbt compile" writes the code.`;
  return [{ code: 'DBT_NO_COMPILED_CODE', message }];
}
