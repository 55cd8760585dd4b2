import type { Place, Problem } from './records';

/** The content type of JSON Lines whose lines also say where each record stood. */
export const PLACED_RECORDS_TYPE = 'application/vnd.headwater.placed+jsonl';

/** Returns the problem with its record's file and line, which also lead its message. */
export function atPlace<Found extends Pick<Problem, 'message'>>(
  problem: Found,
  place: Place,
  noun = 'record',
): Found {
  const { file, line } = place;
  if (!file && !line) return problem;
  return { ...problem, file, line, message: `${describePlace(place, noun)}: ${problem.message}` };
}

/** For example `a.csv, line 3` or `b.json, record 2`, or `Line 3` of an upload without files. */
export function describePlace({ file, line, item }: Place, noun = 'record'): string {
  if (!file) return `Line ${line}`;
  if (line) return `${file}, line ${line}`;
  return item ? `${file}, ${noun} ${item}` : file;
}
