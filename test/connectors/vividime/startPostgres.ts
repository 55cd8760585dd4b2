import { spawn } from 'node:child_process';
import { once } from 'node:events';

const SERVE = `
  const { PGlite } = require('@electric-sql/pglite');
  const { PGLiteSocketServer } = require('@electric-sql/pglite-socket');
  PGlite.create().then(async (db) => {
    const server = new PGLiteSocketServer({ db, host: '127.0.0.1', port: 0, maxConnections: 2 });
    await server.start();
    console.log(server.getServerConn());
  });`;

/** Embedded Postgres on loopback, in a process of its own because it cannot load inside Jest. */
export async function startPostgres() {
  const child = spawn(process.execPath, ['-e', SERVE], { cwd: __dirname });
  const ended = once(child, 'close');
  const [address] = await once(child.stdout, 'data');
  const stop = () => (child.kill(), ended);
  return { url: `postgres://postgres:s3cret@${String(address).trim()}/postgres`, stop };
}
