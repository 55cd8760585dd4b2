import { type Client, Connection } from 'pg';

const PATIENCE_MILLISECONDS = 5_000;

/** What pg has, but leaves out of its types. */
interface ClientInternals {
  processID: number;
  secretKey: number;
  sslNegotiation: string;
}
interface ConnectionInternals {
  connect(portOrPath: number | string, host?: string): void;
  requestSsl(): void;
  cancel(processID: number, secretKey: number): void;
}

/**
 * Asks Postgres, or a pooler on its behalf, to stop what a client is running, over TLS if the client
 * uses it. Settles once the request has been taken or has failed. It needs no login, so it works
 * when no connection is free.
 */
export function cancelStatement(client: Client): Promise<void> {
  const { host, port, ssl, sslNegotiation, processID, secretKey } = client as Client &
    ClientInternals;
  const connection = new Connection({ ssl, sslNegotiation } as object) as Connection &
    ConnectionInternals;
  const socket = connection.stream;
  const giveUp = setTimeout(() => socket.destroy(), PATIENCE_MILLISECONDS);
  if (ssl && sslNegotiation !== 'direct') connection.on('connect', () => connection.requestSsl());
  connection.on(ssl ? 'sslconnect' : 'connect', () => connection.cancel(processID, secretKey));
  connection.on('error', () => socket.destroy());
  if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
  else connection.connect(port, host);
  return new Promise((resolve) => socket.on('close', () => resolve(clearTimeout(giveUp))));
}
