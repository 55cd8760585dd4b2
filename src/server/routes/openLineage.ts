import { setImmediate, setTimeout } from 'node:timers/promises';
import { type Request, Router } from 'express';
import { z } from 'zod';
import { OPENLINEAGE_SOURCE } from '../../connectors/openlineage/naming';
import type { JobEvent, Warning } from '../../ingest/openlineage/EventConnector';
import { retrySetAside, storeEvents } from '../../ingest/openlineage/eventQueue';
import { importEvents } from '../../ingest/openlineage/importEvents';
import type { Upload } from '../../model/access';
import { UserError } from '../../model/errors';
import { needs } from '../access/guardRoutes';
import { jsonBody } from '../limits/bodies';
import { openLineageConnector as connector } from '../openLineageConnector';
import { requestContext } from '../requestContext';
import type { Services } from '../Services';
import { flag, parseQuery } from './parseRequest';
import { answerReport, readUpload } from './upload';

/** Long enough that a read usually follows its write, and well within a producer's time-out. */
const DRAIN_WAIT_MILLISECONDS = 1_000;
const MAX_BATCH = 10_000;
const MAX_WARNINGS = 10_000;

const receiverQuery = z.object({ source: z.string().default(OPENLINEAGE_SOURCE) });
const batchQuery = receiverQuery.extend({ retry: flag });
const importQuery = z.strictObject({ force: flag, dryRun: flag });

interface BatchOutcome {
  failures: object[];
  warnings: Warning[];
  warningCount: number;
}

/** The two routes of the OpenLineage standard, and one that applies a file of events as a run. */
export function openLineageRoutes(services: Services): Router {
  const json = jsonBody(services.settings);
  const { db } = services.ingest;
  return Router()
    .post('/api/v1/lineage', needs(toReceive), json, async (request, response) => {
      if (Array.isArray(request.body)) {
        throw new UserError('This route takes one event. Send a list to /api/v1/lineage/batch.');
      }
      const event = connector.read(request.body);
      await storeEvents(db, parseQuery(receiverQuery, request).source, [event]);
      await awaitDrain(services);
      response.json({ status: 'success', warnings: event.warnings });
    })
    .post('/api/v1/lineage/batch', needs(toReceive), json, async (request, response) => {
      const { source, retry } = parseQuery(batchQuery, request);
      const { body } = request;
      if (!Array.isArray(body) || body.length > MAX_BATCH) {
        throw new UserError(`This route takes a list of at most ${MAX_BATCH} events.`);
      }
      const outcome: BatchOutcome = { failures: [], warnings: [], warningCount: 0 };
      await storeEvents(db, source, readBatch(body, outcome));
      const retried = retry ? await retrySetAside(db, source) : undefined;
      await awaitDrain(services);
      const [received, failed] = [body.length, outcome.failures.length];
      const successful = received - failed;
      response.json({
        status: failed === 0 ? 'success' : 'partial_success',
        summary: { received, successful, failed, retriable: 0, non_retriable: failed },
        failed_events: outcome.failures,
        warnings: listWarnings(outcome),
        retried,
      });
    })
    .post('/v1/sources/:source/openlineage', needs(importOptions), async (request, response) => {
      const options = importOptions(request);
      const { graph, ingest } = requestContext(services, request);
      const events = readUpload(request, services.settings);
      const runId = await importEvents(ingest, connector, options, events);
      await answerReport(response, graph, runId);
    });
}

/** The events are safe by now. If this drain fails, the upkeep tries again. */
async function awaitDrain({ eventDrain, log }: Services): Promise<void> {
  const drained = eventDrain
    .drain()
    .then(({ analyses }) => Promise.all(analyses))
    .catch((err) => log.warn({ err }, 'Could not apply events.'));
  await Promise.race([drained, setTimeout(DRAIN_WAIT_MILLISECONDS, undefined, { ref: false })]);
}

/** Reads events as they are stored, since together they can be far larger than the body. */
async function* readBatch(body: unknown[], outcome: BatchOutcome): AsyncGenerator<JobEvent> {
  for (const [index, value] of body.entries()) {
    await setImmediate();
    try {
      const event = connector.read(value);
      outcome.warnings.push(...event.warnings.slice(0, MAX_WARNINGS - outcome.warnings.length));
      outcome.warningCount += event.warnings.length;
      yield event;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      outcome.failures.push({ index, reason: error.message, retriable: false });
    }
  }
}

function listWarnings({ warnings, warningCount }: BatchOutcome): Warning[] {
  const more = warningCount - warnings.length;
  const message = `${more} more warnings are only in the reports of the runs that apply the events.`;
  return more > 0 ? [...warnings, { code: 'MORE_WARNINGS', message }] : warnings;
}

function toReceive(request: Request): Upload {
  return parseQuery(receiverQuery, request);
}

function importOptions(request: Request<Record<string, string>>): Upload {
  return { ...parseQuery(importQuery, request), source: request.params.source };
}
