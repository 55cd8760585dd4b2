import type { Request } from 'express';
import type { Context } from '../api/Context';
import { GraphReader } from '../graph/GraphReader';
import { ReadSession } from '../graph/ReadSession';
import { KeyStore } from './access/KeyStore';
import type { Services } from './Services';

/** What one request reads and writes through. Its reads end when the response does. */
export function requestContext({ store, ingest }: Services, request: Request<unknown>): Context {
  const { caller = {} } = request;
  return {
    graph: new GraphReader(new ReadSession(store, request.res!.locals.budget)),
    ingest: { ...ingest, actor: caller.actor },
    keys: new KeyStore(ingest.db),
    caller,
  };
}
