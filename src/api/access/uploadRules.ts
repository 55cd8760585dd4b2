import { runIsMissing } from '../../ingest/runs/readOpenRun';
import type { Upload } from '../../model/access';
import { parseRunId } from '../../model/parseRunId';
import type { OpenedRunArgs, OpenRunArgs } from '../args/runArgs';
import type { Context } from '../Context';

export function toOpenRun({ source, dryRun, settings }: OpenRunArgs): Upload {
  return { source, dryRun, settings };
}

/** A run that is not there is refused here, or somebody else could open it after this check. */
export async function toContinueRun({ id }: OpenedRunArgs, { ingest }: Context): Promise<Upload> {
  const run = await ingest.db.prisma.run.findUnique({
    where: { id: parseRunId(id) },
    select: { actor: true, dryRun: true, source: { select: { name: true } } },
  });
  if (!run) throw await runIsMissing(ingest.db, parseRunId(id));
  return { source: run.source.name, dryRun: run.dryRun, openedBy: run.actor };
}
