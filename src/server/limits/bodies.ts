import { pipeline, type Readable, Transform } from 'node:stream';
import type { Request, Response } from 'express';
import { decodeText, gunzip } from '../../connectors/kit/readText';
import { type Budget, BYTES, sizeOf } from '../../graph/Budget';
import { messageOf, quote, UserError } from '../../model/errors';
import type { Middleware } from '../Services';
import type { Settings } from '../settings';
import { requestLimits } from './requestLimits';

/** Reads a body as JSON, whatever type it claims, into `request.body`. None counts as `{}`. */
export function jsonBody(settings: Settings): Middleware {
  return async (request, response, next) => {
    const { budget } = response.locals;
    const gauge = new JsonGauge();
    let text = '';
    for await (const piece of decodeText(
      () => bodyOf(request, settings, 'maxBodyMb'),
      'the body',
    )) {
      gauge.add(piece);
      count(budget, sizeOf(piece));
      text += piece;
    }
    // Parsing joins the pieces into a second copy, and then makes the values.
    count(budget, sizeOf(text) + gauge.values * BYTES.bracket);
    request.body = text === '' ? {} : parse(text);
    whenAnswered(response, budget.keepHeld());
    next();
  };
}

/** No event tells of an answer to a client that has left, so this watches the calls that end one. */
function whenAnswered(response: Response, listener: () => void): void {
  for (const name of ['end', 'destroy'] as const) {
    const original = response[name] as (...args: unknown[]) => never;
    response[name] = (...args: unknown[]) => {
      listener();
      return original.apply(response, args);
    };
  }
}

function count(budget: Budget, bytes: number): void {
  if (bytes <= budget.bytesLeft) return budget.hold(bytes);
  const message = "The body is too large for this server's heap. Send it in parts.";
  budget.refuse(new UserError(message, 'BODY_TOO_LARGE'));
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UserError(`The body is not JSON (${messageOf(error)}).`);
  }
}

const MEGABYTE = 1024 * 1024;
const VARIABLES = {
  maxUploadMb: 'HEADWATER_MAX_UPLOAD_MB',
  maxBodyMb: 'HEADWATER_MAX_BODY_MB',
};

/**
 * A request's body, unpacked, and within a limit both as sent and as unpacked. If its reader gives
 * up, the request is drained and not destroyed, so that it can be answered.
 */
export function bodyOf(
  request: Request<unknown>,
  settings: Settings,
  limit: keyof typeof VARIABLES = 'maxUploadMb',
): Readable {
  const maxBytes = settings[limit] * MEGABYTE;
  const tooLarge = (): UserError =>
    new UserError(
      `The body is too large. The limit is ${settings[limit]} MB (${VARIABLES[limit]}), ` +
        'which also holds after gzip is unpacked.',
      'BODY_TOO_LARGE',
    );
  if (Number(request.get('content-length')) > maxBytes) throw tooLarge();
  const packed = isPacked(request);

  const sent = request.pipe(atMost(maxBytes, tooLarge)).on('close', () => request.resume());
  if (request.destroyed) sent.destroy(new Error('the client went away'));
  request.on('close', () => {
    if (!request.complete) sent.destroy(new Error('the client went away'));
  });
  return packed ? pipeline(gunzip(sent), atMost(maxBytes, tooLarge), () => {}) : sent;
}

function isPacked(request: Request<unknown>): boolean {
  const encoding = request.get('content-encoding')?.toLowerCase() || 'identity';
  if (encoding === 'identity') return Boolean(request.is('application/gzip'));
  if (encoding === 'gzip') return true;
  throw new UserError(`The content encoding ${quote(encoding)} is not supported. Use gzip.`);
}

function atMost(maxBytes: number, tooLarge: () => Error): Transform {
  let bytes = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      bytes += chunk.length;
      done(bytes > maxBytes ? tooLarge() : null, chunk);
    },
  });
}

/**
 * Measures JSON text as it arrives, to refuse it before it is parsed. Bytes alone do not bound
 * that: `{},` takes three as text and twenty times as many in memory.
 */
export class JsonGauge {
  /** How many it has seen. */
  values = 0;
  private depth = 0;
  private inString = false;
  private escaped = false;

  constructor(private readonly maxValues: number = requestLimits.jsonValues) {}

  add(text: string): void {
    for (let at = 0; at < text.length; at++) {
      const character = text[at];
      if (this.escaped) this.escaped = false;
      else if (character === '"') this.inString = !this.inString;
      else if (this.inString) this.escaped = character === '\\';
      else if (character === ',') this.countValue();
      else if (character === '{' || character === '[') this.descend();
      else if (character === '}' || character === ']') this.depth--;
    }
  }

  private descend(): void {
    this.countValue();
    if (++this.depth <= requestLimits.nesting) return;
    throw new UserError(
      `The body nests deeper than the limit of ${requestLimits.nesting} levels.`,
      'JSON_TOO_DEEP',
    );
  }

  private countValue(): void {
    if (++this.values <= this.maxValues) return;
    throw new UserError(
      `The body holds more than the limit of ${this.maxValues} JSON values. ` +
        'Send it in parts, or stream it as JSON Lines.',
      'BODY_TOO_LARGE',
    );
  }
}
