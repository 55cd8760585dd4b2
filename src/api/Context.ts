import type { GraphReader } from '../graph/GraphReader';
import type { Ingest } from '../ingest/Ingest';

/** What the resolvers of one request work with. */
export interface Context {
  graph: GraphReader;
  ingest: Ingest;
}
