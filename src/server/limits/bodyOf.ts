import { pipeline, type Readable, Transform } from 'node:stream';
import type { Request } from 'express';
import { gunzip } from '../../connectors/kit/readText';
import { quote, UserError } from '../../model/errors';
import type { Settings } from '../settings';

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
