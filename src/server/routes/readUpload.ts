import type { Request } from 'express';
import { peek } from '../../connectors/files/peek';
import { readJsonLines } from '../../connectors/files/readJsonLines';
import { readJsonValues } from '../../connectors/files/readJsonValues';
import { decodeText } from '../../connectors/files/readText';
import type { IncomingRecord } from '../../model/records';
import { bodyOf } from '../limits/bodyOf';
import { JsonGauge } from '../limits/JsonGauge';
import type { Settings } from '../settings';

type Records = AsyncGenerator<IncomingRecord>;

const NAME = 'the upload';

/** The records of a body of JSON Lines, as they arrive. */
export function readUpload(request: Request<unknown>, settings: Settings): Records {
  return readJsonLines(textOf(request, settings), NAME);
}

/** The same for a body that is an object or an array. */
export async function* readJsonUpload(request: Request<unknown>, settings: Settings): Records {
  const { head, text } = await peek(withinNesting(textOf(request, settings)));
  yield* readJsonValues(text, NAME, head.trimStart().startsWith('['));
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
