import type { RelationshipEntry } from '../../model/records';
import { columnUri, foldUri } from '../../model/uri';
import { toFieldEntries } from '../kit/warehouseRecords';
import type { Node, Reference } from './Project';

// Lineage is drawn twice: between the nodes, and between the tables that they define. The second
// passes through ephemeral models, which define none.

export function upstreamTables(node: Node): string[] {
  const uris = withEphemerals(node).flatMap(({ parents, outsideTables }) => [
    ...parents.flatMap((parent) => parent.table?.uri ?? []),
    ...outsideTables,
  ]);
  return [...new Set(uris)];
}

/** The statement-level dependencies of a node's table. */
export function statementReferences(node: Node): Reference[] {
  return withEphemerals(node).flatMap(({ references }) => references);
}

/** References as edges from the columns of nodes. */
export function nodeFields(references: Reference[], reader: Node): RelationshipEntry[] {
  const others = references.filter(({ owner }) => owner !== reader);
  return toEntries(others, (owner) => owner.uri);
}

/** References as edges from the columns of tables. */
export function tableFields(references: Reference[], reader: Node): RelationshipEntry[] {
  const others = references.flatMap(throughEphemerals).filter(({ owner }) => owner !== reader);
  return toEntries(others, (owner) => owner.table!.uri);
}

/** A node and the ephemeral models whose SQL runs as part of its own. */
function withEphemerals(node: Node): Node[] {
  const found = new Set([node]);
  for (const { parents } of found) {
    for (const parent of parents) {
      if (parent.manifest.config?.materialized === 'ephemeral') found.add(parent);
    }
  }
  return [...found];
}

function throughEphemerals(reference: Reference): Reference[] {
  const { owner, column, clause } = reference;
  if (typeof owner === 'string' || owner.table) return [reference];
  const sources = owner.columns.get(foldUri(column))?.lineage?.sources ?? [];
  return sources.flatMap((source) => throughEphemerals({ ...source, clause }));
}

function toEntries(references: Reference[], uriOf: (owner: Node) => string): RelationshipEntry[] {
  const uses = references.map(({ owner, column, clause }) => ({
    uri: columnUri(typeof owner === 'string' ? owner : uriOf(owner), column),
    clause,
  }));
  return toFieldEntries(uses);
}
