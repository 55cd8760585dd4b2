import type { Queryable } from '../../db/Database';
import { sql } from '../../db/sql';
import { atPlace } from '../../model/places';
import type { Problem } from '../../model/records';

interface StoredPlace {
  position: number;
  file: string;
  hasLines: boolean;
  number: number;
}

/** Adds the user's file and line to a run's problems that were stored with only a position. */
export async function placeProblems<Found extends Problem>(
  db: Queryable,
  runId: number,
  problems: Found[],
): Promise<Found[]> {
  const positions = problems.flatMap(({ index, file, line }) =>
    file || line ? [] : (index ?? []),
  );
  if (positions.length === 0) return problems;
  const rows = await db.query<StoredPlace>(sql`
    SELECT position, file, has_lines AS "hasLines", index + shifts[index + 1] AS number
    FROM unnest(${positions}::int[]) AS position, LATERAL (
      SELECT file, has_lines, shifts, position - first_position AS index FROM run_place
      WHERE run_id = ${runId} AND first_position <= position
      ORDER BY first_position DESC LIMIT 1
    ) AS stretch
    WHERE index < cardinality(shifts)`);
  const places = new Map(rows.map((row) => [row.position, row]));
  return problems.map((problem) => {
    const found = problem.file ? undefined : places.get(problem.index ?? -1);
    if (!found) return problem;
    const { file, hasLines, number } = found;
    return atPlace(problem, hasLines ? { file, line: number } : { file, item: number });
  });
}
