import type { GraphReader } from '../graph/GraphReader';
import type { Ingest } from '../ingest/Ingest';
import type { Caller, Keys } from '../model/access';

/** What the resolvers of one request work with. */
export interface Context {
  graph: GraphReader;
  ingest: Ingest;
  keys: Keys;
  caller: Caller;
  /** The names, in the answer, of the mutations that have been carried out. */
  mutationsMade: string[];
}
