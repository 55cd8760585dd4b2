import { PassThrough, type Readable } from 'node:stream';
import { type Request, type Response, Router } from 'express';
import { z } from 'zod';
import { readJsonLines } from '../../connectors/readJsonLines';
import { decodeText, gunzip } from '../../connectors/readText';
import type { GraphReader } from '../../graph/GraphReader';
import { listProblems } from '../../graph/runs/listProblems';
import { findRun } from '../../graph/runs/runs';
import { loadSources } from '../../graph/runs/sources';
import { uploadRecords } from '../../ingest/runs/uploadRecords';
import { UserError } from '../../model/errors';
import { requestContext } from '../requestContext';
import type { Services } from '../Services';

// `?snapshot` alone means true.
export const flag = z.preprocess((text) => text || 'true', z.stringbool()).optional();
const options = z.strictObject({
  snapshot: flag,
  force: flag,
  dryRun: flag,
  scope: z.preprocess((given) => [given].flat(), z.array(z.string())).optional(),
  openProperties: flag,
  priority: z.coerce.number().pipe(z.int32()).optional(),
});

/** Streams JSON Lines, plain or gzip, into one run. */
export function uploadRoute(services: Services): Router {
  return Router().post('/v1/sources/:source/runs', async (request, response) => {
    const { data, error } = options.safeParse(request.query);
    if (error) throw new UserError(`The query string is not valid. ${z.prettifyError(error)}`);
    const { scope: scopes, openProperties, priority, ...flags } = data;
    const { source } = request.params;
    const { graph, ingest } = requestContext(services);
    const text = decodeText(() => bodyOf(request), 'the upload');
    const runId = await uploadRecords(
      ingest,
      { ...flags, source, scopes, settings: { openProperties, priority } },
      readJsonLines(text, 'the upload'),
    );
    await answerReport(response, graph, runId);
  });
}

/** Unpacked. If its reader gives up, the request is drained and not destroyed, so it can be answered. */
export function bodyOf(request: Request): Readable {
  const body = request.pipe(new PassThrough()).on('close', () => request.resume());
  const checkComplete = (): void => {
    if (!request.complete) body.destroy(new Error('the client went away'));
  };
  if (request.destroyed) body.destroy(new Error('the client went away'));
  request.on('close', checkComplete);
  const packed = request.get('content-encoding') === 'gzip' || request.is('application/gzip');
  return packed ? gunzip(body) : body;
}

export async function answerReport(
  response: Response,
  graph: GraphReader,
  runId: number,
): Promise<void> {
  const run = (await findRun(graph, runId))!;
  const [source] = await loadSources(graph, [run.sourceId]);
  const problems = await listProblems(graph, runId, { first: 100 });
  const { status, dryRun, startedAt, finishedAt, unknownTypes, error } = run;
  const { received, created, updated, unchanged, removed, invalid } = run;
  response.status(status === 'FAILED' ? 422 : 200).json({
    ...{ id: String(runId), source: { name: source.name }, status, dryRun, startedAt, finishedAt },
    ...{ received, created, updated, unchanged, removed, invalid, unknownTypes, error },
    problems: { totalCount: await problems.totalCount(), nodes: problems.nodes },
  });
}
