import { createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Request, Router } from 'express';
import { z } from 'zod';
import { checkBackup } from '../../db/backup/readBackup';
import { restoreBackup } from '../../db/backup/restoreBackup';
import { writeBackup } from '../../db/backup/writeBackup';
import { messageOf, UserError } from '../../model/errors';
import { needs } from '../access/guardRoutes';
import type { Services } from '../Services';
import { flag, parseQuery } from './parseRequest';

/** A download that stalls holds a connection, and the embedded database has only one. */
const STALL_MILLISECONDS = 60_000;

const restoreQuery = z.strictObject({ force: flag });

export function backupRoutes({ store: { db }, log }: Services): Router {
  return Router()
    .get('/v1/backup', needs('admin'), async (_request, response) => {
      await writeBackup(db, () =>
        response
          .setTimeout(STALL_MILLISECONDS)
          .attachment('headwater-backup.gz')
          .set('cache-control', 'no-store'),
      ).catch((error) => {
        if (error.code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
        log.warn('A client left before its backup was complete.');
      });
    })
    .post('/v1/restore', needs('admin'), async (request, response) => {
      const { force = false } = parseQuery(restoreQuery, request);
      const restored = await withSavedBody(request, async (path) =>
        restoreBackup(db, await checkBackup(path), force),
      );
      log.info(restored, 'Restored a backup.');
      response.json(restored);
    });
}

/** On disk first, so that no lock waits on the network and the whole is checked before it is used. */
async function withSavedBody<Result>(
  request: Request,
  work: (path: string) => Promise<Result>,
): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'headwater-restore-'));
  const path = join(folder, 'backup');
  try {
    const body = request.iterator({ destroyOnReturn: false });
    await pipeline(body, createWriteStream(path)).catch((error) => {
      throw new UserError(`Cannot receive the backup (${messageOf(error)}). Nothing was changed.`);
    });
    return await work(path);
  } finally {
    await rm(folder, { recursive: true });
  }
}
