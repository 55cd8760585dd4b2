import { sql, type Sql } from '../../db/sql';
import { toStorable } from '../../model/storableText';
import type { CheckedRecord } from '../records/RecordChecker';

/** Consecutive records of one batch that come from one file. */
interface Stretch {
  start: number;
  file: string;
  has_lines: boolean;
  shifts: number[];
}

/**
 * The statement that stores where a batch's records stood in the user's files, for the problems
 * that are found later and know only a position. `run` selects the run's id and the batch's first
 * position.
 *
 * A record's line is its index in the stretch plus its shift. Shifts are equal until a line is
 * skipped, so Postgres compresses them to almost nothing.
 */
export function insertPlaces(run: Sql, records: CheckedRecord[]): Sql {
  const stretches: Stretch[] = [];
  let last: Stretch | undefined;
  for (const [index, { place }] of records.entries()) {
    const number = place?.line ?? place?.item;
    if (!place?.file || !number) {
      last = undefined;
      continue;
    }
    const hasLines = place.line !== undefined;
    if (last?.file !== place.file || last.has_lines !== hasLines) {
      last = { start: index, file: place.file, has_lines: hasLines, shifts: [] };
      stretches.push(last);
    }
    last.shifts.push(number - last.shifts.length);
  }
  const rows = JSON.stringify(stretches.map((it) => ({ ...it, file: toStorable(it.file) })));
  return sql`
    INSERT INTO run_place (run_id, first_position, file, has_lines, shifts)
    SELECT run_id, first_position + start, file, has_lines, shifts
    FROM (${run}) AS batch (run_id, first_position),
      jsonb_to_recordset(${rows}::jsonb) AS stretch (start int, file text, has_lines boolean, shifts int[])`;
}
