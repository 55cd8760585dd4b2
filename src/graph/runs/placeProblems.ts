import { sql } from '../../db/sql';
import { atPlace } from '../../model/places';
import type { Place, Problem } from '../../model/records';

export type StoredProblem = Problem & { place: Place | null };

/**
 * Selects `place` for a row called `problem`, with its run as `key`: where its record stood in the
 * user's files, if the problem was stored with only a position.
 */
export const PLACE_OF_PROBLEM = sql`(
  SELECT json_build_object('file', stretch.file,
    CASE WHEN has_lines THEN 'line' ELSE 'item' END, within + shifts[within + 1])
  FROM (
    SELECT run_place.*, problem.index - first_position AS within FROM run_place
    WHERE problem.file IS NULL AND run_id = problem.key AND first_position <= problem.index
    ORDER BY first_position DESC LIMIT 1
  ) AS stretch
  WHERE within < cardinality(shifts)
) AS place`;

export function withPlace({ place, ...problem }: StoredProblem): Problem {
  return place ? atPlace(problem, place) : problem;
}
