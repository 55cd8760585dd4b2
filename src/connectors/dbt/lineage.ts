import { columnUri } from '../../model/buildUri';
import type { RelationshipEntry, SqlClause } from '../../model/records';
import { foldUri } from '../../model/uri';
import type { Node, Reference } from './Project';

// Lineage is drawn twice: between the nodes, and between the tables that they define. The second
// passes through ephemeral models, which define none.

export function upstreamTables(node: Node): string[] {
  const ofParents = node.parents.flatMap((parent) => parent.table?.uri ?? []);
  const ofEphemerals = ephemeralParents(node).flatMap(upstreamTables);
  return [...new Set([...ofParents, ...ofEphemerals, ...node.outsideTables])];
}

/** The statement-level dependencies of a node's table: its own and its ephemeral parents'. */
export function statementReferences(node: Node): Reference[] {
  return [...new Set([...node.references, ...ephemeralParents(node).flatMap(statementReferences)])];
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

function ephemeralParents(node: Node): Node[] {
  return node.parents.filter(({ manifest }) => manifest.config?.materialized === 'ephemeral');
}

function throughEphemerals(reference: Reference): Reference[] {
  const { owner, column, clause } = reference;
  if (typeof owner === 'string' || owner.table) return [reference];
  const sources = owner.columns.get(foldUri(column))?.lineage?.sources ?? [];
  return sources.flatMap((source) => throughEphemerals({ ...source, clause }));
}

function toEntries(references: Reference[], uriOf: (owner: Node) => string): RelationshipEntry[] {
  const clauses = new Map<string, Set<SqlClause>>();
  for (const { owner, column, clause } of references) {
    const uri = columnUri(typeof owner === 'string' ? owner : uriOf(owner), column);
    clauses.set(uri, (clauses.get(uri) ?? new Set<SqlClause>()).add(clause));
  }
  return [...clauses].map(([uri, used]) => ({ uri, clauses: [...used] }));
}
