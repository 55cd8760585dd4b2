import { sql, type Sql } from '../../db/sql';
import { atPlace } from '../../model/places';
import type { Place, Problem } from '../../model/records';
import { toStorable } from '../../model/storableText';

/** The statement that adds to a report. `place` selects its run's id and where indexes count from. */
export function insertProblems(place: Sql, found: Problem[]): Sql {
  const problems = found.map(ledByPlace);
  return sql`
    INSERT INTO run_problem (run_id, severity, code, message, index, file, line, uri)
    SELECT run_id, severity, code, message, first_position + index, file, line, uri
    FROM (${place}) AS place (run_id, first_position), unnest(
      ${problems.map((it) => it.severity)}::severity[],
      ${problems.map((it) => toStorable(it.code))}::text[],
      ${problems.map((it) => toStorable(it.message))}::text[],
      ${problems.map((it) => it.index)}::int[],
      ${problems.map((it) => it.file && toStorable(it.file))}::text[],
      ${problems.map((it) => it.line)}::int[],
      ${problems.map((it) => it.uri && toStorable(it.uri))}::text[]
    ) AS problem (severity, code, message, index, file, line, uri)`;
}

/** A message names its place. Of an array's items, only events come here without it. */
function ledByPlace(problem: Problem & Place): Problem {
  const { file, line, item, message } = problem;
  if (!file || !(line || item) || message.startsWith(file)) return problem;
  return atPlace(problem, problem, 'event');
}
