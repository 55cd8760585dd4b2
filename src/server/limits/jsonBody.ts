import { decodeText } from '../../connectors/files/readText';
import { messageOf, UserError } from '../../model/errors';
import type { Middleware } from '../Middleware';
import type { Settings } from '../settings';
import { bodyOf } from './bodyOf';
import { JsonGauge } from './JsonGauge';

/** Reads a body as JSON, whatever type it claims, into `request.body`. None counts as `{}`. */
export function jsonBody(settings: Settings): Middleware {
  return async (request, _response, next) => {
    const gauge = new JsonGauge();
    let text = '';
    for await (const piece of decodeText(
      () => bodyOf(request, settings, 'maxBodyMb'),
      'the body',
    )) {
      gauge.add(piece);
      text += piece;
    }
    request.body = text === '' ? {} : parse(text);
    next();
  };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UserError(`The body is not JSON (${messageOf(error)}).`);
  }
}
