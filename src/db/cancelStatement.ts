import { connect } from 'node:net';
import type { Client } from 'pg';

/** The protocol's CancelRequest: its length, its code, then the key that the backend gave out. */
const CANCEL_REQUEST = [16, 80_877_102];
const PATIENCE_MILLISECONDS = 5_000;

/**
 * Asks Postgres, or a pooler on its behalf, to stop what a client is running. Settles once the
 * request has been taken or has failed. It needs no login, so it works when no connection is free.
 */
export function cancelStatement(client: Client): Promise<void> {
  const { host, port, processID, secretKey } = client as Client & BackendKey;
  const message = Buffer.alloc(16);
  [...CANCEL_REQUEST, processID, secretKey].forEach((it, i) => message.writeInt32BE(it, 4 * i));
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  socket.setTimeout(PATIENCE_MILLISECONDS, () => socket.destroy());
  socket.on('error', () => {}).write(message);
  return new Promise((resolve) => socket.resume().on('close', () => resolve()));
}

interface BackendKey {
  processID: number;
  secretKey: number;
}
