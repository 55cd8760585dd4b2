import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import { messageOf } from '../model/errors';
import type { WorkerMessage } from './startEmbedded';

/** More failures in a row than any one message can cause. */
const MOST_FAILED_TURNS = 1_000;

/** The last line in which Postgres said that it cannot go on. */
let lastFatal: string | undefined;

serve(parentPort!, workerData.dataDir, workerData.socketDir).catch(crash);

async function serve(parent: MessagePort, dataDir: string, socketDir: string): Promise<void> {
  const cluster = resolve(dataDir, 'postgres');
  if (!existsSync(cluster)) await initialise(cluster);
  const db = await open(cluster);
  watchMainLoop(db);
  // The pool holds one connection, but may open the next before the last has finished closing.
  const path = join(socketDir, '.s.PGSQL.5432');
  const server = new PGLiteSocketServer({ db, path, maxConnections: 10 });
  await server.start();
  parent.postMessage('ready');

  await once(parent, 'message');
  await server.stop();
  await db.close();
  parent.postMessage('stopped');
}

/** Under another name at first, so that an interrupted first start leaves no half-made cluster. */
async function initialise(cluster: string): Promise<void> {
  const draft = `${cluster}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await open(draft)).close();
  await rename(draft, cluster);
}

function open(cluster: string): Promise<PGlite> {
  const onStderr = (line: string): boolean => {
    lastFatal = /\b(?:FATAL|PANIC): +(.*)/.exec(line)?.[1] ?? lastFatal;
    if (/\bPANIC: |^Aborted\(/.test(line)) crash(line);
    return false;
  };
  return PGlite.create(cluster, { extensions: { pg_trgm }, onStderr });
}

/**
 * A Postgres server exits on a failure that it cannot recover from, such as no room for its
 * write-ahead log. PGlite swallows the exit and turns Postgres's main loop again, for ever. Its
 * socket server, in turn, stops serving its queue after any exception. Both are reported as a crash.
 */
function watchMainLoop(db: PGlite): void {
  const turn = db.Module._PostgresMainLoopOnce;
  const exec = db.execProtocolRawStream.bind(db);
  let failedTurns = 0;
  db.Module._PostgresMainLoopOnce = () => {
    try {
      turn();
    } catch (error) {
      if (++failedTurns > MOST_FAILED_TURNS || (error as Error)?.name === 'RuntimeError') {
        crash(error);
      }
      throw error;
    }
  };
  db.execProtocolRawStream = (message, options) => {
    failedTurns = 0;
    return exec(message, options).catch(crash);
  };
}

/** Blocks until the parent ends this thread, so that nothing more is written. */
function crash(error: unknown): void {
  const cause = lastFatal ?? (error as Error)?.message ?? messageOf(error);
  parentPort!.postMessage({ crash: cause } satisfies WorkerMessage);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}
