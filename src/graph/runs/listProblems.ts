import { z } from 'zod';
import { sql, type Sql } from '../../db/sql';
import type { Problem } from '../../model/records';
import { batched, rowsByKey } from '../batched';
import { Pager, type PageRequest } from '../paging';
import { PLACE_OF_PROBLEM, type StoredProblem, withPlace } from './placeProblems';
import { countByRun, type List } from './runs';

type Severity = Problem['severity'] | null | undefined;
type Request = PageRequest & { severity?: Severity };

const pager = new Pager('problems', z.tuple([z.int32(), z.int()]));

/** A run's problems: in the order of the upload, after those that concern no one record. */
export const listProblems = batched(
  async (graph, runIds: number[], request: Request): Promise<List<Problem[]>[]> => {
    const [afterIndex, afterId] = pager.start(request) ?? [-1, 0];
    const pages = sql`
      SELECT problem.*, ${PLACE_OF_PROBLEM} FROM unnest(${runIds}::int[]) AS run, LATERAL (
        SELECT run AS key, id, severity, code, message, index, file, line, uri
        FROM ${problemsOf(request.severity)} AND run_id = run
          AND (coalesce(index, -1), id) > (${afterIndex}, ${afterId})
        ORDER BY coalesce(index, -1), id LIMIT ${request.first + 1}
      ) AS problem`;
    const rows = await graph.list<StoredProblem & { key: number; id: string }>(
      pages,
      graph.primary,
    );
    return rowsByKey(runIds, rows).map((own, i) => {
      const { items, pageInfo } = pager.cut(own, request.first, (it) => [it.index ?? -1, +it.id]);
      return {
        nodes: items.map(withPlace),
        pageInfo,
        totalCount: () => countProblems(graph, runIds[i], request.severity),
      };
    });
  },
);

const countProblems = batched((graph, runIds: number[], severity: Severity) =>
  countByRun(graph, runIds, problemsOf(severity)),
);

function problemsOf(severity: Severity): Sql {
  return sql`run_problem WHERE ${severity ? sql`severity = ${severity}` : sql`true`}`;
}
