import { type Request, Router } from 'express';
import { z } from 'zod';
import { type UploadOptions, uploadRecords } from '../../ingest/runs/uploadRecords';
import { needs } from '../access/needs';
import { requestContext } from '../requestContext';
import type { Services } from '../Services';
import { answerReport } from './answerReport';
import { flag, parseQuery } from './parseRequest';
import { readUpload } from './readUpload';

const query = z.strictObject({
  snapshot: flag,
  force: flag,
  dryRun: flag,
  scope: z.preprocess((given) => [given].flat(), z.array(z.string())).optional(),
  openProperties: flag,
  priority: z.coerce.number().pipe(z.int32()).optional(),
});

/** Streams JSON Lines, plain or gzip, into one run. */
export function uploadRoute(services: Services): Router {
  return Router().post('/v1/sources/:source/runs', needs(optionsOf), async (request, response) => {
    const { graph, ingest } = requestContext(services, request);
    const records = readUpload(request, services.settings);
    await answerReport(response, graph, await uploadRecords(ingest, optionsOf(request), records));
  });
}

function optionsOf(request: Request<Record<string, string>>): UploadOptions {
  const { scope: scopes, openProperties, priority, ...flags } = parseQuery(query, request);
  const { source } = request.params;
  return { ...flags, source, scopes, settings: { openProperties, priority } };
}
