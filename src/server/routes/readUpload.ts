import type { Request } from 'express';
import { readJsonLines } from '../../connectors/files/readJsonLines';
import { decodeText } from '../../connectors/files/readText';
import type { IncomingRecords } from '../../ingest/runs/stageRecords';
import { bodyOf } from '../limits/bodyOf';
import type { Settings } from '../settings';

const NAME = 'the upload';

/** The records of a body of JSON Lines, as they arrive. */
export function readUpload(request: Request<unknown>, settings: Settings): IncomingRecords {
  const text = decodeText(() => bodyOf(request, settings), NAME);
  return readJsonLines(text, NAME);
}
