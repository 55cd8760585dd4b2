import type { Plan, ResourceChange } from './loadPlan';

/** A table or a column that would disappear or change type. */
export interface BreakingChange {
  uri: string;
  type: 'table' | 'column';
  parent?: string;
  change: 'REMOVED' | 'RETYPED';
  /** If it is retyped: its data type, or its type as a resource, before and after. */
  from?: string;
  to?: string;
}

/** By URI. The columns of a table that disappears go without saying. */
export function findBreakingChanges({ resources }: Plan): BreakingChange[] {
  const changes = resources.flatMap((it) => toBreakingChange(it) ?? []);
  const tables = new Set(changes.filter(({ type }) => type === 'table').map(({ uri }) => uri));
  return changes
    .filter(({ parent = '' }) => !tables.has(parent))
    .sort((a, b) => (a.uri < b.uri ? -1 : 1));
}

function toBreakingChange(it: ResourceChange): BreakingChange | undefined {
  const { uri, previousType: type, previousDataType, dataType } = it;
  const parent = it.resource?.parent;
  // A dbt node's columns mirror its table's, and only the table's can be read.
  const isReadable = type === 'table' || (type === 'column' && !parent?.type.startsWith('dbt_'));
  if (!isReadable) return undefined;

  const subject = { uri, type, parent: parent?.uri } as const;
  if (it.change === 'REMOVED') return { ...subject, change: 'REMOVED' };
  if (it.type && it.type !== type)
    return { ...subject, change: 'RETYPED', from: type, to: it.type };
  if (!previousDataType || !dataType || fold(previousDataType) === fold(dataType)) return undefined;
  return { ...subject, change: 'RETYPED', from: previousDataType, to: dataType };
}

function fold(dataType: string): string {
  return dataType.toLowerCase().replace(/\s/g, '');
}
