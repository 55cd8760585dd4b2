import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { messageOf } from '../../model/errors';
import type { Settings } from '../settings';

/** One JSON object a line, on standard error. */
export function createLog({ logLevel }: Settings): Logger {
  const options = {
    level: logLevel,
    base: undefined,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
    serializers: { err: describeError },
  };
  return pino(options, destination({ dest: 2, sync: true }));
}

/** Not every property: a driver's error can carry a row's values, or its client and password. */
function describeError(error: NodeJS.ErrnoException): object {
  const cause = error?.cause && messageOf(error.cause);
  return { message: messageOf(error), code: error?.code, cause, stack: error?.stack };
}
