import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import type { Logger } from 'pino';
import { connectToServer, openDatabase } from '../db/openDatabase';
import { KeptImpacts } from '../graph/impact/KeptImpacts';
import { MemoryIndex } from '../graph/memory/MemoryIndex';
import { STRUCTURE } from '../graph/memory/Structure';
import { WORDS } from '../graph/memory/Words';
import type { GraphStore } from '../graph/ReadSession';
import { Replica } from '../graph/Replica';
import { EventDrain } from '../ingest/openlineage/EventDrain';
import { failAbandonedRuns } from '../ingest/runs/runState';
import { messageOf, UserError } from '../model/errors';
import { SqlAnalyzer } from '../sql/SqlAnalyzer';
import { refuseOpenNetwork } from './access/Authenticator';
import { createApp } from './createApp';
import { createLog } from './monitoring';
import { openLineageConnector } from './openLineageConnector';
import type { Services } from './Services';
import type { Settings } from './settings';
import { startUpkeep } from './upkeep';

export interface RunningServer {
  url: string;
  services: Services;
  /** Gives the work under way time to finish, then lets go of the port and the database. */
  stop(): Promise<void>;
}

const HTTP_OPTIONS = {
  // An upload may stream for longer than Node's usual limit on a request.
  requestTimeout: 0,
  // So TCP has to find the client that vanished in the middle of one.
  keepAlive: true,
  keepAliveInitialDelay: 30_000,
  // Load balancers reuse an idle connection for a minute, and must be the side that closes it.
  keepAliveTimeout: 75_000,
};

export async function startServer(settings: Settings): Promise<RunningServer> {
  const services = await openServices(settings);
  try {
    await refuseOpenNetwork(services);
    const http = createServer(HTTP_OPTIONS, await createApp(services));
    const url = await listen(http, settings);
    const stopUpkeep = startUpkeep(services);
    const shutDown = async (): Promise<void> => {
      const grace = setTimeout(settings.shutdownSeconds * 1000, undefined, { ref: false });
      const quiet = Promise.all([drain(http), stopUpkeep()]).then(() => services.eventDrain.idle());
      await Promise.race([quiet, grace]);
      http.closeAllConnections();
      await closeStore(services.store);
    };
    let stopping: Promise<void> | undefined;
    const stop = (): Promise<void> => (stopping ??= shutDown());
    exitWithEmbedded(services, stop);
    return { url, services, stop };
  } catch (error) {
    await closeStore(services.store);
    throw error;
  }
}

/**
 * The embedded database recovers from a crash only by starting again. The requests under way get
 * their errors, and then the process ends as a failure, for a supervisor to restart it.
 */
function exitWithEmbedded({ store, log }: Services, stop: () => Promise<void>): void {
  const failure = store.db.embedded?.failure;
  if (!failure) return;
  const exit = (): void => {
    log.fatal(messageOf(failure.reason));
    process.exitCode = 1;
    void stop().finally(() => process.exit());
  };
  if (failure.aborted) exit();
  else failure.addEventListener('abort', exit);
}

async function openServices(settings: Settings): Promise<Services> {
  const log = createLog(settings);
  const replica = openReplica(settings, log);
  const db = await openDatabase(settings, 'migrate', (message) => log.warn(message));
  if (db.embedded) {
    // On a full disk the server still starts, for reads. The runs' leases expire later.
    await failAbandonedRuns(db, 'all').catch((err) =>
      log.warn({ err }, 'Could not fail abandoned runs.'),
    );
  }
  const indexes = settings.adjacencyIndex && {
    index: new MemoryIndex(db, STRUCTURE, (err) =>
      log.warn({ err }, 'The adjacency index did not load.'),
    ),
    words: new MemoryIndex(db, WORDS, (err) => log.warn({ err }, 'The word index did not load.')),
  };
  const ingest = { db, analyzer: new SqlAnalyzer(), log };
  const eventDrain = new EventDrain(ingest, openLineageConnector);
  const store = {
    db,
    replica,
    ...indexes,
    impacts: new KeptImpacts(),
    timeoutSeconds: settings.timeoutSeconds,
  };
  return { settings, log, store, ingest, eventDrain };
}

/** It connects on first use, so that a replica that is down does not stop a server from starting. */
function openReplica(settings: Settings, log: Logger): Replica | undefined {
  if (!settings.databaseUrl || !settings.databaseReadUrl) return undefined;
  return new Replica(connectToServer(settings.databaseReadUrl, settings.poolSize), (err) =>
    log.warn({ err }, 'The replica does not answer, so the primary serves its reads.'),
  );
}

async function closeStore({ db, replica }: GraphStore): Promise<void> {
  await Promise.all([db.close(), replica?.db.close()]);
}

async function listen(http: Server, { host, port }: Settings): Promise<string> {
  try {
    await once(http.listen(port, host), 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') {
      throw new UserError(`Port ${port} is taken. Stop what uses it, or choose one with --port.`);
    }
    throw new UserError(`Cannot listen (${messageOf(error)}). Check --host and --port.`);
  }
  return `http://${host.includes(':') ? `[${host}]` : host}:${(http.address() as AddressInfo).port}`;
}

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
