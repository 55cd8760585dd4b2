import { z } from 'zod';
import type { Run } from '../../db/generated/client';
import { sql, type Sql } from '../../db/sql';
import { toStorable } from '../../model/storableText';
import { batched, type GraphReader } from '../GraphReader';
import { type Lazy, type PageInfo, Pager, type PageRequest } from '../paging';

export type { Run };

export interface List<Items> {
  totalCount: Lazy<number>;
  nodes: Items;
  pageInfo: PageInfo;
}

const pager = new Pager('runs', z.tuple([z.int32()]));

export function findRun({ primary }: GraphReader, id: number): Promise<Run | null> {
  return primary.prisma.run.findUnique({ where: { id } });
}

/** Newest first. */
export async function listRuns(
  { primary }: GraphReader,
  request: PageRequest & { source?: string | null },
): Promise<List<Run[]>> {
  const [beforeId] = pager.start(request) ?? [];
  const where = request.source ? { source: { name: toStorable(request.source.trim()) } } : {};
  const runs = await primary.prisma.run.findMany({
    where: { ...where, id: { lt: beforeId } },
    orderBy: { id: 'desc' },
    take: request.first + 1,
  });
  const { items, pageInfo } = pager.cut(runs, request.first, ({ id }) => [id]);
  return { nodes: items, pageInfo, totalCount: () => primary.prisma.run.count({ where }) };
}

/** How many of its run's analyses have yet to reach the graph. */
export const countPendingAnalyses = batched((graph, runIds: number[]) =>
  countByRun(
    graph,
    runIds,
    sql`(SELECT unnest(earlier_run_ids || run_id) AS run_id FROM pending_analysis) AS it WHERE true`,
  ),
);

/** For each run, how many rows it has in `rows`, which is a table and a WHERE clause. */
export async function countByRun(
  { primary }: GraphReader,
  runIds: number[],
  rows: Sql,
): Promise<number[]> {
  const counts = await primary.query<{ id: number; count: number }>(sql`
    SELECT run_id AS id, count(*)::int FROM ${rows} AND run_id = ANY(${runIds}) GROUP BY run_id`);
  const byId = new Map(counts.map(({ id, count }) => [id, count]));
  return runIds.map((id) => byId.get(id) ?? 0);
}
