import type { Request } from 'express';
import type { Context } from '../api/Context';
import { GraphReader } from '../graph/GraphReader';
import { KeyStore } from './access/KeyStore';
import type { Services } from './Services';

/** What one request reads and writes through, whichever route it takes. */
export function requestContext({ store, ingest }: Services, request: Request<unknown>): Context {
  const { caller = {} } = request;
  return {
    graph: new GraphReader(store),
    ingest: { ...ingest, actor: caller.actor },
    keys: new KeyStore(ingest.db),
    caller,
  };
}
