import { z } from 'zod';
import type { Change, RunChange } from '../../db/generated/client';
import { sql, type Sql } from '../../db/sql';
import type { EdgeKind } from '../../model/records';
import { batched, type GraphReader, rowsByKey } from '../GraphReader';
import { type Lazy, type LazyList, lazyMap, Pager, type PageRequest } from '../paging';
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

type StoredChange = Omit<RunChange, 'runId' | 'detail'> & {
  key: number;
  detail: (ChangedValues & { uri?: string; toUri?: string; properties?: string[] }) | null;
};

type Selection = ChangeRequest & { of: 'resources' | 'edges' };

const pager = new Pager('changes', z.tuple([z.int32()]));

export function listResourceChanges(
  graph: GraphReader,
  runId: number,
  request: ChangeRequest,
): Promise<List<LazyList<ResourceChange>>> {
  return listChanges(graph, runId, { ...request, of: 'resources' }, (row) => ({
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
): Promise<List<LazyList<EdgeChange>>> {
  return listChanges(graph, runId, { ...request, of: 'edges' }, (row) => ({
    change: row.change,
    kind: row.edgeKind!,
    from: uriOf(graph, row.resourceId, row.detail?.uri),
    to: uriOf(graph, row.toId, row.detail?.toUri),
  }));
}

async function listChanges<Item>(
  graph: GraphReader,
  runId: number,
  selection: Selection,
  toItem: (row: StoredChange) => Item,
): Promise<List<LazyList<Item>>> {
  const { items, pageInfo } = await loadPage(graph, runId, selection);
  const totalCount = (): Promise<number> => countChanges(graph, runId, selection);
  return { nodes: lazyMap(items, toItem), pageInfo, totalCount };
}

const loadPage = batched(async (graph, runIds: number[], selection: Selection) => {
  const [afterPosition = -1] = pager.start(selection) ?? [];
  const limit = sql`LIMIT ${selection.first + 1}`;
  const pages = sql`
    SELECT page.* FROM unnest(${runIds}::int[]) AS run, LATERAL (
      (SELECT run AS key, position, change, edge_kind AS "edgeKind", resource_id AS "resourceId",
              to_id AS "toId", detail
       FROM run_change WHERE ${isSelected(selection)} AND run_id = run AND position > ${afterPosition}
       ORDER BY position ${limit})
      UNION ALL
      (SELECT run, position, change, edge_kind, resource_id, to_id, NULL
       FROM (
         SELECT * FROM ${ADDITIONS}
         WHERE ${isSelected(selection)} AND run_id = run AND last_position > ${afterPosition}
         ORDER BY last_position ${limit}
       ) AS added, unnest(positions, resource_ids, to_ids) AS it (position, resource_id, to_id)
       WHERE position > ${afterPosition} ORDER BY last_position, position ${limit})
      ORDER BY position ${limit}
    ) AS page`;
  return rowsByKey(runIds, await graph.list<StoredChange>(pages, graph.primary)).map((own) =>
    pager.cut(own, selection, ({ position }) => [position]),
  );
});

const countChanges = batched(async (graph, runIds: number[], selection: Selection) => {
  const selected = sql`${isSelected(selection)} AND run_id = run`;
  const rows = await graph.primary.query<{ count: number }>(sql`
    SELECT ((SELECT count(*) FROM run_change WHERE ${selected})
      + (SELECT coalesce(sum(cardinality(positions)), 0) FROM ${ADDITIONS} WHERE ${selected}))::int AS count
    FROM unnest(${runIds}::int[]) WITH ORDINALITY AS asked (run, place) ORDER BY place`);
  return rows.map(({ count }) => count);
});

const ADDITIONS = sql`(SELECT *, 'ADDED'::change AS change FROM run_addition) AS addition`;

function isSelected({ of, change }: Selection): Sql {
  return sql`
    ${of === 'edges' ? sql`edge_kind IS NOT NULL` : sql`edge_kind IS NULL`}
    AND ${change ? sql`change = ${change}` : sql`true`}`;
}

/** A URI that only a dry run has named has no id, and is stored in its place. */
function uriOf(graph: GraphReader, id: number | null, stored?: string): Lazy<string> {
  return async () => stored ?? (await loadResource(graph, id!)).uri;
}
