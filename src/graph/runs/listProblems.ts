import { z } from 'zod';
import { empty, sql } from '../../db/sql';
import type { Problem } from '../../model/records';
import type { GraphReader } from '../GraphReader';
import { Pager, type PageRequest } from '../paging';
import type { List } from './runs';

const pager = new Pager('problems', z.tuple([z.int32(), z.int()]));

/** In the order of the upload, after those that concern no one record. */
export async function listProblems(
  { store: { db } }: GraphReader,
  runId: number,
  request: PageRequest & { severity?: Problem['severity'] | null },
): Promise<List<Problem>> {
  const [afterIndex, afterId] = pager.start(request) ?? [-1, 0];
  const severity = request.severity ?? undefined;
  const rows = await db.query<Problem & { id: string }>(sql`
    SELECT id, severity, code, message, index, file, line, uri FROM run_problem
    WHERE run_id = ${runId} ${severity ? sql`AND severity = ${severity}` : empty}
      AND (coalesce(index, -1), id) > (${afterIndex}, ${afterId})
    ORDER BY coalesce(index, -1), id LIMIT ${request.first + 1}`);
  const { items, pageInfo } = pager.cut(rows, request.first, (it) => [it.index ?? -1, +it.id]);
  const totalCount = (): Promise<number> =>
    db.prisma.runProblem.count({ where: { runId, severity } });
  return { nodes: items, pageInfo, totalCount };
}
