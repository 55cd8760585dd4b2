import { setImmediate, setTimeout } from 'node:timers/promises';
import { type Request, Router } from 'express';
import { z } from 'zod';
import { OPENLINEAGE_SOURCE } from '../../connectors/openlineage/naming';
import type { JobEvent } from '../../ingest/openlineage/Fold';
import { importEvents } from '../../ingest/openlineage/importEvents';
import { storeEvents } from '../../ingest/openlineage/storeEvents';
import type { Upload } from '../../model/access';
import { UserError } from '../../model/errors';
import { needs } from '../access/needs';
import { jsonBody } from '../limits/jsonBody';
import { openLineageFold as fold } from '../openLineageFold';
import { requestContext } from '../requestContext';
import type { Services } from '../Services';
import { answerReport } from './answerReport';
import { flag, parseQuery } from './parseRequest';
import { readUpload } from './readUpload';

/** Long enough that a read usually follows its write, and well within a producer's time-out. */
const DRAIN_WAIT_MILLISECONDS = 1_000;
const EVENTS_BETWEEN_PAUSES = 50;
const MAX_BATCH = 10_000;

const receiverQuery = z.object({ source: z.string().default(OPENLINEAGE_SOURCE) });
const importQuery = z.strictObject({ force: flag, dryRun: flag });

/** The two routes of the OpenLineage standard, and one that applies a file of events as a run. */
export function openLineageRoutes(services: Services): Router {
  const json = jsonBody(services.settings);
  return Router()
    .post('/api/v1/lineage', needs(toReceive), json, async (request, response) => {
      if (Array.isArray(request.body)) {
        throw new UserError('This route takes one event. Send a list to /api/v1/lineage/batch.');
      }
      const event = fold.read(request.body);
      await accept(services, request, [event]);
      response.json({ status: 'success', warnings: event.warnings });
    })
    .post('/api/v1/lineage/batch', needs(toReceive), json, async (request, response) => {
      const { events, failures } = await readBatch(request.body);
      await accept(services, request, events);
      const [successful, failed] = [events.length, failures.length];
      const received = successful + failed;
      response.json({
        status: failed === 0 ? 'success' : 'partial_success',
        summary: { received, successful, failed, retriable: 0, non_retriable: failed },
        failed_events: failures,
        warnings: events.flatMap((event) => event.warnings),
      });
    })
    .post('/v1/sources/:source/openlineage', needs(importOptions), async (request, response) => {
      const options = importOptions(request);
      const { graph, ingest } = requestContext(services, request);
      const events = readUpload(request, services.settings);
      const runId = await importEvents(ingest, fold, options, events);
      await answerReport(response, graph, runId);
    });
}

async function accept(services: Services, request: Request, events: JobEvent[]): Promise<void> {
  const { ingest, eventDrain, log } = services;
  await storeEvents(ingest.db, parseQuery(receiverQuery, request).source, events);
  // The events are safe now. If this drain fails, the upkeep tries again.
  const drained = eventDrain.drain().catch((err) => log.warn({ err }, 'Could not apply events.'));
  await Promise.race([drained, setTimeout(DRAIN_WAIT_MILLISECONDS, undefined, { ref: false })]);
}

async function readBatch(body: unknown): Promise<{ events: JobEvent[]; failures: object[] }> {
  if (!Array.isArray(body) || body.length > MAX_BATCH) {
    throw new UserError(`This route takes a list of at most ${MAX_BATCH} events.`);
  }
  const events: JobEvent[] = [];
  const failures: object[] = [];
  for (const [index, value] of body.entries()) {
    if (index % EVENTS_BETWEEN_PAUSES === 0) await setImmediate();
    try {
      events.push(fold.read(value));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      failures.push({ index, reason: error.message, retriable: false });
    }
  }
  return { events, failures };
}

function toReceive(request: Request): Upload {
  return parseQuery(receiverQuery, request);
}

function importOptions(request: Request<Record<string, string>>): Upload {
  return { ...parseQuery(importQuery, request), source: request.params.source };
}
