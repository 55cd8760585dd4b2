import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';

void serve(parentPort!, workerData.dataDir, workerData.socketDir);

async function serve(parent: MessagePort, dataDir: string, socketDir: string): Promise<void> {
  const cluster = resolve(dataDir, 'postgres');
  if (!existsSync(cluster)) await initialise(cluster);
  const db = await open(cluster);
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
  return PGlite.create(cluster, { extensions: { pg_trgm } });
}
