import { sql } from '../../db/sql';
import type { GraphReader } from '../GraphReader';

/** A table or a column that would disappear or change type. */
export interface BreakingChange {
  id: number;
  uri: string;
  type: 'table' | 'column';
  parentId: number | null;
  parentUri: string | null;
  change: 'REMOVED' | 'RETYPED';
  /** If it is retyped: its data type, or its type as a resource, before and after. */
  from?: string;
  to?: string;
}

interface StoredChange extends Pick<BreakingChange, 'id' | 'uri' | 'parentId' | 'parentUri'> {
  isRemoved: boolean;
  newType: string | null;
  dataType: string | null;
  newDataType: string | null;
}

/** Returns each once, by URI. The columns of a table that breaks are not listed apart. */
export async function findBreakingChanges(
  graph: GraphReader,
  runId: number,
): Promise<BreakingChange[]> {
  const tables = await readChanges(graph, runId, 'table', []);
  const tableIds = new Set<number | null>(tables.map(({ id }) => id));
  const columns = await readChanges(graph, runId, 'column', [...tableIds]);
  const changes = [...tables.filter(({ parentId }) => !tableIds.has(parentId)), ...columns];
  const byId = new Map(changes.map((change) => [change.id, change]));
  return [...byId.values()].sort((a, b) => (a.uri < b.uri ? -1 : 1));
}

/** Leaves out a dbt node's columns: they mirror its table's, and only the table's can be read. */
async function readChanges(
  graph: GraphReader,
  runId: number,
  type: BreakingChange['type'],
  exceptParentIds: (number | null)[],
): Promise<BreakingChange[]> {
  const candidates = sql`
    SELECT resource.id, resource.uri, parent.id AS "parentId", parent.uri AS "parentUri",
           change = 'REMOVED' AS "isRemoved", detail ->> 'type' AS "newType",
           detail ->> 'previousDataType' AS "dataType", detail ->> 'dataType' AS "newDataType"
    FROM run_change
    JOIN resource ON resource.id = resource_id
    LEFT JOIN resource parent ON parent.id = resource.parent_id
    WHERE run_id = ${runId} AND edge_kind IS NULL AND detail ->> 'previousType' = ${type}
      AND (change = 'REMOVED' OR detail -> 'type' <> detail -> 'previousType'
        OR detail -> 'dataType' <> detail -> 'previousDataType')
      AND (${type === 'table'}::boolean OR parent.id IS NULL
        OR NOT (starts_with(parent.type, 'dbt_') OR parent.id = ANY(${exceptParentIds})))
    ORDER BY position`;
  const rows = await graph.list<StoredChange>(candidates, graph.primary);
  return rows.flatMap((row) => toBreakingChange(row, type) ?? []);
}

function toBreakingChange(
  { isRemoved, newType, dataType, newDataType, ...resource }: StoredChange,
  type: BreakingChange['type'],
): BreakingChange | undefined {
  if (isRemoved) return { ...resource, type, change: 'REMOVED' };
  const retyped = { ...resource, type, change: 'RETYPED' } as const;
  if (newType && newType !== type) return { ...retyped, from: type, to: newType };
  if (!dataType || !newDataType || normalize(dataType) === normalize(newDataType)) return undefined;
  return { ...retyped, from: dataType, to: newDataType };
}

function normalize(dataType: string): string {
  return dataType.toLowerCase().replace(/\s/g, '');
}
