import type { Context } from '../api/Context';
import { GraphReader } from '../graph/GraphReader';
import type { Services } from './Services';

/** What one request reads and writes through, whichever route it takes. */
export function requestContext({ store, ingest }: Services): Context {
  return { graph: new GraphReader(store), ingest };
}
