import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { destination, pino } from 'pino';
import { openDatabase } from '../db/openDatabase';
import { AdjacencyIndex } from '../graph/walks/AdjacencyIndex';
import { EventDrain } from '../ingest/openlineage/EventDrain';
import { failAbandonedRuns } from '../ingest/runs/failRun';
import { messageOf, UserError } from '../model/errors';
import { createApp } from './createApp';
import { openLineageFold } from './openLineageFold';
import type { Services } from './Services';
import type { Settings } from './settings';
import { startUpkeep } from './upkeep';

export interface RunningServer {
  url: string;
  services: Services;
  /** Finishes the requests under way, then lets go of the port and the database. */
  stop(): Promise<void>;
}

export async function startServer(settings: Settings): Promise<RunningServer> {
  const services = await openServices(settings);
  const { db } = services.store;
  try {
    // An upload may stream for longer than Node's usual limit on a request.
    const http = createServer({ requestTimeout: 0 }, await createApp(services));
    const url = await listen(http, settings);
    const stopUpkeep = startUpkeep(services);
    const stop = async (): Promise<void> => {
      await Promise.all([once(http.close(), 'close'), stopUpkeep()]);
      await services.eventDrain.idle();
      await db.close();
    };
    return { url, services, stop };
  } catch (error) {
    await db.close();
    throw error;
  }
}

async function openServices(settings: Settings): Promise<Services> {
  const log = pino({ level: settings.logLevel }, destination({ dest: 2, sync: true }));
  const db = await openDatabase(settings);
  if (db.embedded) await failAbandonedRuns(db, 'all');
  const index = settings.adjacencyIndex
    ? new AdjacencyIndex(db, (err) => log.warn({ err }, 'The adjacency index did not load.'))
    : undefined;
  const eventDrain = new EventDrain(db, openLineageFold);
  return { settings, log, store: { db, index }, ingest: { db }, eventDrain };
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
