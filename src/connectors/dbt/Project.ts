import type { SqlClause } from '../../model/records';
import type { Platform } from '../../model/uri';
import type { CatalogEntry, DocumentedColumn, ManifestNode } from './artifactSchemas';

/** A manifest as a graph. Each step of the import adds what it learns to the nodes. */
export interface Project {
  name: string;
  uri: string;
  platform: Platform;
  /** Parents come before their children. */
  nodes: Node[];
  /** Turns the schema that a table was built into to the one that it stands for. */
  mapSchema(schema: string): string;
}

export interface Node {
  manifest: ManifestNode;
  uri: string;
  parents: Node[];
  owners: string[];
  /** An ephemeral model, an exposure, a semantic model and a metric define none. */
  table?: NodeTable;
  catalog?: CatalogEntry;
  /** The node's own compiled SQL, without that of the ephemeral models that dbt injects. */
  sql?: string;
  /** Whether `catalog` and `sql` come from an earlier import. */
  kept: { catalog?: boolean; sql?: boolean };
  /** By folded name. */
  columns: Map<string, Column>;
  /** Whether the node is known to have no other columns. */
  columnsComplete: boolean;
  /** What its SQL joins, filters, groups or sorts by. */
  references: Reference[];
  /** The tables outside the project that its SQL names, as URIs. */
  outsideTables: string[];
}

export interface NodeTable {
  uri: string;
  database?: string;
  schema?: string;
  name: string;
  /** As compiled SQL spells it. */
  relationName?: string;
}

export interface Column {
  name: string;
  ordinal?: number;
  dataType?: string;
  comment?: string;
  documentation?: DocumentedColumn;
  /** Absent where no SQL is known to produce the column. */
  lineage?: { sources: Reference[]; traced: boolean };
}

export interface Reference {
  /** A node, or the URI of a table outside the project. */
  owner: Node | string;
  column: string;
  clause: SqlClause;
}
