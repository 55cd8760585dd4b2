import { z } from 'zod';
import type { Change, RunChange } from '../../db/generated/client';
import type { EdgeKind } from '../../model/records';
import type { GraphReader } from '../GraphReader';
import { type Lazy, Pager, type PageRequest } from '../paging';
import { loadResource, type ResourceNode } from '../resources/ResourceNode';
import type { List } from './runs';

export interface ChangeRequest extends PageRequest {
  change?: Change | null;
}

export interface ResourceChange extends ChangedValues {
  change: Change;
  uri: Lazy<string>;
  resource: Lazy<ResourceNode | null>;
  changedProperties: string[];
}

interface ChangedValues {
  type?: string;
  previousType?: string;
  dataType?: string;
  previousDataType?: string;
}

export interface EdgeChange {
  change: Change;
  kind: EdgeKind;
  from: Lazy<string>;
  to: Lazy<string>;
}

type StoredChange = Omit<RunChange, 'detail'> & {
  detail: (ChangedValues & { uri?: string; toUri?: string; properties?: string[] }) | null;
};

const pager = new Pager('changes', z.tuple([z.int32()]));

export function listResourceChanges(
  graph: GraphReader,
  runId: number,
  request: ChangeRequest,
): Promise<List<ResourceChange>> {
  return listChanges(graph, { runId, edgeKind: null }, request, (row) => ({
    ...row.detail,
    change: row.change,
    uri: uriOf(graph, row.resourceId, row.detail?.uri),
    resource: async () => (row.resourceId === null ? null : loadResource(graph, row.resourceId)),
    changedProperties: row.detail?.properties ?? [],
  }));
}

export function listEdgeChanges(
  graph: GraphReader,
  runId: number,
  request: ChangeRequest,
): Promise<List<EdgeChange>> {
  return listChanges(graph, { runId, edgeKind: { not: null } }, request, (row) => ({
    change: row.change,
    kind: row.edgeKind!,
    from: uriOf(graph, row.resourceId, row.detail?.uri),
    to: uriOf(graph, row.toId, row.detail?.toUri),
  }));
}

async function listChanges<Item>(
  { store }: GraphReader,
  subject: { runId: number; edgeKind: null | { not: null } },
  request: ChangeRequest,
  toItem: (row: StoredChange) => Item,
): Promise<List<Item>> {
  const [afterPosition] = pager.start(request) ?? [];
  const { runChange } = store.db.prisma;
  const where = { ...subject, change: request.change ?? undefined };
  const rows = (await runChange.findMany({
    where: { ...where, position: { gt: afterPosition } },
    orderBy: { position: 'asc' },
    take: request.first + 1,
  })) as StoredChange[];
  const { items, pageInfo } = pager.cut(rows, request.first, ({ position }) => [position]);
  return { nodes: items.map(toItem), pageInfo, totalCount: () => runChange.count({ where }) };
}

/** A URI that only a dry run has named has no id, and is stored in its place. */
function uriOf(graph: GraphReader, id: number | null, stored?: string): Lazy<string> {
  return async () => stored ?? (await loadResource(graph, id!)).uri;
}
