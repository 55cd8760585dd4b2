import { z } from 'zod';
import type { Run } from '../../db/generated/client';
import { toStorable } from '../../model/storableText';
import type { GraphReader } from '../GraphReader';
import { type Lazy, type PageInfo, Pager, type PageRequest } from '../paging';

export type { Run };

export interface List<Item> {
  totalCount: Lazy<number>;
  nodes: Item[];
  pageInfo: PageInfo;
}

const pager = new Pager('runs', z.tuple([z.int32()]));

export function findRun({ store }: GraphReader, id: number): Promise<Run | null> {
  return store.db.prisma.run.findUnique({ where: { id } });
}

/** Newest first. */
export async function listRuns(
  { store }: GraphReader,
  request: PageRequest & { source?: string | null },
): Promise<List<Run>> {
  const [beforeId] = pager.start(request) ?? [];
  const where = request.source ? { source: { name: toStorable(request.source.trim()) } } : {};
  const runs = await store.db.prisma.run.findMany({
    where: { ...where, id: { lt: beforeId } },
    orderBy: { id: 'desc' },
    take: request.first + 1,
  });
  const { items, pageInfo } = pager.cut(runs, request.first, ({ id }) => [id]);
  return { nodes: items, pageInfo, totalCount: () => store.db.prisma.run.count({ where }) };
}
