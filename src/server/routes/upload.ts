import { type Request, type Response, Router } from 'express';
import { z } from 'zod';
import { readJsonLines, readJsonValues, splitJsonLines } from '../../connectors/kit/readJson';
import { decodeText } from '../../connectors/kit/readText';
import type { GraphReader } from '../../graph/GraphReader';
import { listProblems } from '../../graph/runs/listProblems';
import { reportOf } from '../../graph/runs/runs';
import { loadSources } from '../../graph/runs/sources';
import { type UploadOptions, uploadRecords } from '../../ingest/runs/upload';
import { UserError } from '../../model/errors';
import { limits } from '../../model/limits';
import { PLACED_RECORDS_TYPE } from '../../model/places';
import type { IncomingRecord } from '../../model/records';
import { peek } from '../../util/streams';
import { needs } from '../access/guardRoutes';
import { bodyOf, JsonGauge } from '../limits/bodies';
import { requestContext } from '../requestContext';
import type { Services } from '../Services';
import type { Settings } from '../settings';
import { flag, parseQuery } from './parseRequest';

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

type Records = AsyncGenerator<IncomingRecord>;

const NAME = 'the upload';
const TEXT_LENGTH = 4_096;
/** Room for a file's name and a fault beside the record, even if every character is escaped. */
const PLACED_LINE_LENGTH = limits.recordBytes + 16 * TEXT_LENGTH;

const placedLine = z.strictObject({
  file: z.string().min(1).max(TEXT_LENGTH).optional(),
  line: z.int32().min(1).optional(),
  item: z.int32().min(1).optional(),
  value: z.unknown().optional(),
  fault: z.string().min(1).max(TEXT_LENGTH).optional(),
  faultCode: z.literal('INVALID_USAGE').optional(),
  abort: z.string().min(1).max(TEXT_LENGTH).optional(),
});

/** The records of a body of JSON Lines, as they arrive. They are parsed where they are checked. */
export function readUpload(request: Request<unknown>, settings: Settings): Records {
  const text = textOf(request, settings);
  return request.is(PLACED_RECORDS_TYPE) ? readPlacedRecords(text) : readPlainRecords(text);
}

/** The same for a body that is an object or an array. */
export async function* readJsonUpload(request: Request<unknown>, settings: Settings): Records {
  const { head, text } = await peek(withinNesting(textOf(request, settings)));
  yield* readJsonValues(text, NAME, head.trimStart().startsWith('['));
}

async function* readPlainRecords(text: AsyncIterable<string>): Records {
  for await (const lines of splitJsonLines(text, NAME)) {
    for (const { line, text } of lines) yield { line, json: text };
  }
}

/** How the command line begins a line, up to the record itself. */
const PLACE = /^\{ ?(?:"file": ?"(?:[^"\\]|\\.)*", ?)?"(?:line|item)": ?\d+, ?"value":/;

/** Each line wraps a record with its place. A line without a file continues the one before. */
async function* readPlacedRecords(body: AsyncIterable<string>): Records {
  let file: string | undefined;
  for await (const { value, text, line, fault } of readJsonLines(body, NAME, PLACED_LINE_LENGTH)) {
    const { data, error } = placedLine.safeParse(value);
    if (error) {
      const cause = fault ?? z.prettifyError(error).slice(0, TEXT_LENGTH);
      throw new UserError(`Line ${line} of ${NAME} is not a record with its place. ${cause}`);
    }
    if (data.abort) throw new UserError(data.abort);
    file = data.file ??= file;
    // Only a record's own text can be recognised, and it is passed to a thread sooner than its value.
    const head = Object.keys(value as object).at(-1) === 'value' && PLACE.exec(text!)?.[0];
    yield head
      ? { file, line: data.line, item: data.item, json: text!.slice(head.length, -1) }
      : data;
  }
}

function textOf(request: Request<unknown>, settings: Settings): AsyncGenerator<string> {
  return decodeText(() => bodyOf(request, settings), NAME);
}

/** One record is held at a time, so values need no limit. An open bracket costs far more memory. */
async function* withinNesting(text: AsyncIterable<string>): AsyncGenerator<string> {
  const gauge = new JsonGauge(Infinity);
  for await (const piece of text) {
    gauge.add(piece);
    yield piece;
  }
}

export async function answerReport(
  response: Response,
  before: GraphReader,
  runId: number,
): Promise<void> {
  const graph = before.afterWrite();
  const run = await reportOf(graph, runId);
  const [source] = await loadSources(graph, [run.sourceId]);
  const problems = await listProblems(graph, runId, { first: 100 });
  const totalCount = await problems.totalCount();
  graph.session.close();
  const { status, dryRun, startedAt, finishedAt, unknownTypes, error } = run;
  const { received, created, updated, unchanged, removed, invalid } = run;
  response.status(status === 'FAILED' ? 422 : 200).json({
    ...{ id: String(runId), source: { name: source.name }, status, dryRun, startedAt, finishedAt },
    ...{ received, created, updated, unchanged, removed, invalid, unknownTypes, error },
    ...(run.checks > 0 && { checks: run.checks }),
    problems: { totalCount, nodes: problems.nodes.map((it) => ({ ...it, key: undefined })) },
  });
}
