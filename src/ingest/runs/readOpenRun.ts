import type { Queryable } from '../../db/Database';
import { empty, sql } from '../../db/sql';
import { UserError } from '../../model/errors';
import type { SourceSettings } from '../../model/sourceSettings';

export interface OpenRun {
  id: number;
  sourceId: number;
  dryRun: boolean;
  batches: number;
  /** The source's own, or what it will be created with. */
  openProperties: boolean;
  sourceSettings: SourceSettings;
}

export async function readOpenRun(db: Queryable, id: number, lock?: 'lock'): Promise<OpenRun> {
  const [run] = await db.query<OpenRun & { status: string }>(sql`
    SELECT run.id, source_id AS "sourceId", dry_run AS "dryRun", batches, status,
           source_settings AS "sourceSettings",
           CASE WHEN active THEN open_properties
                ELSE source_settings @> '{"openProperties": true}' END AS "openProperties"
    FROM run JOIN source ON source.id = source_id
    WHERE run.id = ${id} ${lock ? sql`FOR UPDATE OF run` : empty}`);
  if (!run) throw await runIsMissing(db, id);
  if (run.status !== 'RUNNING') throw runHasEnded(id);
  return run;
}

export function runHasEnded(id: number): UserError {
  return new UserError(
    `Run ${id} has already ended. Send the upload again, as a new run.`,
    'CONFLICT',
  );
}

/** No id is given out twice, so one that was given out belonged to a run that has been dropped. */
export async function runIsMissing(db: Queryable, id: number): Promise<UserError> {
  const given = await db.query(sql`SELECT FROM run_id_seq WHERE is_called AND last_value >= ${id}`);
  if (given.length === 0 || id < 1) return new UserError(`There is no run ${id}.`, 'NOT_FOUND');
  return new UserError(
    `Run ${id} is gone: the database was restored from a backup, or the run was pruned. ` +
      'Send the upload again.',
    'CONFLICT',
  );
}
