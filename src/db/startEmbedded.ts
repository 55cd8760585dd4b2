import { once } from 'node:events';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { lock } from 'proper-lockfile';
import { messageOf, UserError } from '../model/errors';

export interface EmbeddedPostgres {
  /** Private to this user, since the socket in it asks for no password. */
  socketDir: string;
  stop(): Promise<void>;
}

/** Runs PGlite in a worker thread behind a Unix socket, so that `pg` reaches it like a server. */
export async function startEmbedded(dataDir: string): Promise<EmbeddedPostgres> {
  const unlock = await lockDirectory(dataDir);
  const socketDir = await mkdtemp(join(tmpdir(), 'headwater-'));
  const cleanUp = (): Promise<void> => rm(socketDir, { recursive: true }).then(() => unlock());
  const worker = new Worker(join(__dirname, '../../dist/db/embeddedWorker.js'), {
    workerData: { dataDir, socketDir },
  });
  try {
    await once(worker, 'message');
  } catch (error) {
    await cleanUp();
    throw new UserError(`Cannot open the embedded database in ${dataDir} (${messageOf(error)}).`);
  }
  return {
    socketDir,
    async stop() {
      worker.postMessage('stop');
      await once(worker, 'message');
      await worker.terminate();
      await cleanUp();
    },
  };
}

/** Two processes on one directory lose data. The retries outlast a lock that a crash left behind. */
async function lockDirectory(dataDir: string): Promise<() => Promise<void>> {
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    return await lock(dataDir, {
      lockfilePath: join(dataDir, 'lock'),
      stale: 5_000,
      update: 1_000,
      retries: { retries: 26, factor: 1, minTimeout: 250 },
    });
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === 'ELOCKED';
    const advice = inUse
      ? 'another Headwater is using it. Stop that one, or choose'
      : `${messageOf(error)}. Choose`;
    throw new UserError(`Cannot use ${dataDir}: ${advice} another folder with --data-dir.`);
  }
}
