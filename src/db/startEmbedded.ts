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
  /** Aborted, with a UserError that says why, if the database stops by itself. It stays stopped. */
  failure: AbortSignal;
  stop(): Promise<void>;
}

export type WorkerMessage = 'ready' | 'stopped' | { crash: string };

/** Runs PGlite in a worker thread behind a Unix socket, so that `pg` reaches it like a server. */
export async function startEmbedded(dataDir: string): Promise<EmbeddedPostgres> {
  const failing = new AbortController();
  const failure = failing.signal;
  const failed = once(failure, 'abort');
  const fail = (message: string): void => failing.abort(new UserError(message, 'UNAVAILABLE'));

  const unlock = await lockDirectory(dataDir, () =>
    fail(
      `This Headwater lost its lock on ${dataDir}: another took the folder over while this one ` +
        'was suspended, or the lock was deleted. Run one at a time.',
    ),
  );
  const socketDir = await mkdtemp(join(tmpdir(), 'headwater-'));
  const worker = new Worker(join(__dirname, '../../dist/db/embeddedWorker.js'), {
    workerData: { dataDir, socketDir },
  });
  let state: 'starting' | 'ready' | 'stopped' = 'starting';
  const crash = (cause: string): void => {
    if (state !== 'stopped') fail(describeCrash(dataDir, cause, state === 'ready'));
  };
  worker.on('message', (message: WorkerMessage) => {
    if (typeof message === 'string') state = message;
    else crash(message.crash);
  });
  worker.on('error', (error) => crash(messageOf(error)));
  worker.on('exit', () => crash('its thread ended'));
  // Ending the thread closes its socket, which fails every statement that waits on it.
  void failed.then(() => worker.terminate());

  const nextMessage = (): Promise<unknown> =>
    Promise.race([new Promise((resolve) => worker.once('message', resolve)), failed]);
  const cleanUp = async (): Promise<void> => {
    await worker.terminate();
    await rm(socketDir, { recursive: true, force: true });
    await unlock().catch((error) => error.code === 'ERELEASED' || Promise.reject(error));
  };

  await nextMessage();
  if (failure.aborted) {
    await cleanUp();
    throw new UserError(failure.reason.message);
  }
  return {
    socketDir,
    failure,
    async stop() {
      worker.postMessage('stop');
      await nextMessage();
      await cleanUp();
    },
  };
}

function describeCrash(dataDir: string, cause: string, wasReady: boolean): string {
  const what = wasReady
    ? `The embedded database in ${dataDir} has stopped`
    : `Cannot open the embedded database in ${dataDir}`;
  return /No space left|ENOSPC|quota exceeded/i.test(cause)
    ? `${what}: its disk is full. Make room on it, then start Headwater again.`
    : `${what} (${cause}).`;
}

/** Two processes on one directory lose data. The retries outlast a lock that a crash left behind. */
async function lockDirectory(
  dataDir: string,
  onCompromised: () => void,
): Promise<() => Promise<void>> {
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    return await lock(dataDir, {
      lockfilePath: join(dataDir, 'lock'),
      stale: 5_000,
      update: 1_000,
      retries: { retries: 26, factor: 1, minTimeout: 250 },
      onCompromised,
    });
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === 'ELOCKED';
    const advice = inUse
      ? 'another Headwater is using it. Stop that one, or choose'
      : `${messageOf(error)}. Choose`;
    throw new UserError(`Cannot use ${dataDir}: ${advice} another folder with --data-dir.`);
  }
}
