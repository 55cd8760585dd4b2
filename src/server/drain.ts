import { once } from 'node:events';
import type { Server } from 'node:http';

/** Stops listening, and closes each connection once its request has been answered. */
export async function drain(http: Server): Promise<void> {
  // Otherwise a busy client could keep its connection, and so the server, alive for ever.
  http.prependListener('request', (_request, response) =>
    response.setHeader('connection', 'close'),
  );
  const sweep = setInterval(() => http.closeIdleConnections(), 100);
  await once(http.close(), 'close');
  clearInterval(sweep);
}
