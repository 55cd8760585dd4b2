import { decodeText } from '../../connectors/kit/readText';
import { type Budget, BYTES, sizeOf } from '../../graph/Budget';
import { messageOf, UserError } from '../../model/errors';
import type { Middleware } from '../Middleware';
import type { Settings } from '../settings';
import { bodyOf } from './bodyOf';
import { JsonGauge } from './JsonGauge';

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
    next();
  };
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
