import { didYouMean, quote } from '../../model/errors';
import { foldUri } from '../../model/uri';
import type { Warning } from '../Connector';
import type { ColumnTracer, Trace } from './ColumnTracer';
import type { Column, Node, Project, Reference } from './Project';

/** Gives each node its columns and their lineage, from the catalog, its SQL and its documentation. */
export async function findColumns(project: Project, tracer: ColumnTracer): Promise<Warning[]> {
  const warnings: Warning[] = [];
  const traces = new Map<Node, Trace>();
  for (const node of project.nodes) {
    addCatalogColumns(node);
    const trace = node.sql && (await tracer.trace(node, node.sql));
    if (trace) {
      traces.set(node, trace);
      addSqlColumns(node, trace);
    }
    warnings.push(...addDocumentation(node));
  }
  // Readers go first, since what they read is what tells of a parent's unlisted columns.
  for (const [node, trace] of [...traces].reverse()) {
    if (!trace.columnsComplete) followStar(node, trace);
    keepExistingSources(node);
  }
  return warnings;
}

function addCatalogColumns(node: Node): void {
  if (!node.catalog) return;
  const columns = node.catalog.columns.toSorted((a, b) => (a.index ?? 1e9) - (b.index ?? 1e9));
  for (const { name, type, index, comment } of columns) {
    node.columns.set(foldUri(name), { name, ordinal: index, dataType: type, comment });
  }
  node.columnsComplete = true;
}

function addSqlColumns(node: Node, trace: Trace): void {
  const isNewerThanCatalog = node.kept.catalog && !node.kept.sql;
  for (const [index, { name, lineage }] of trace.columns.entries()) {
    const column = isNewerThanCatalog ? addColumn(node, name) : findColumn(node, name);
    if (!column) continue;
    column.lineage = lineage;
    if (!node.catalog && trace.columnsComplete) column.ordinal = index + 1;
  }
  // dbt adds columns of its own to what a snapshot selects.
  node.columnsComplete ||= trace.columnsComplete && node.manifest.resource_type !== 'snapshot';
  node.references = trace.references;
  node.outsideTables = trace.reads.filter((owner) => typeof owner === 'string');
}

function addDocumentation(node: Node): Warning[] {
  return node.manifest.columns.flatMap((documentation) => {
    const name = documentation.name.replace(/^(["`])(.+)\1$/, '$2');
    const column = findColumn(node, name);
    if (column) {
      column.documentation = documentation;
      return [];
    }
    const names = [...node.columns.values()].map((existing) => existing.name);
    const message =
      `${node.manifest.unique_id} documents the column ${quote(name)}, which is not in ` +
      `${node.catalog ? 'the catalog' : 'its SQL'}.${didYouMean(name, names)}`;
    return { code: 'DBT_COLUMN_NOT_FOUND', message, uri: node.uri };
  });
}

/** Where a star covers the one table of unknown columns, that is where the others come from. */
function followStar(node: Node, { reads }: Trace): void {
  const unknown = reads.filter(
    (it) => typeof it === 'string' || (it !== node && !it.columnsComplete),
  );
  if (unknown.length !== 1) return;
  for (const column of node.columns.values()) {
    if (node.manifest.resource_type === 'snapshot' && /^dbt_/i.test(column.name)) continue;
    const source: Reference = { owner: unknown[0], column: column.name, clause: 'SELECT' };
    column.lineage ??= { sources: [source], traced: true };
  }
}

function keepExistingSources(node: Node): void {
  const exists = ({ owner, column }: Reference): boolean =>
    typeof owner === 'string' || findColumn(owner, column) !== undefined;
  node.references = node.references.filter(exists);
  for (const { lineage } of node.columns.values()) {
    if (!lineage) continue;
    lineage.traced &&= lineage.sources.every(exists);
    lineage.sources = lineage.sources.filter(exists);
  }
}

/** A node whose columns are not all known is taken to have any column that is named. */
export function findColumn(node: Node, name: string): Column | undefined {
  return node.columnsComplete ? node.columns.get(foldUri(name)) : addColumn(node, name);
}

function addColumn(node: Node, name: string): Column {
  const column = node.columns.get(foldUri(name)) ?? { name };
  node.columns.set(foldUri(name), column);
  return column;
}
