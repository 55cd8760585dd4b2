import { demoExtracts } from '../connectors/demo/demoExtracts';
import { type Sink, writeExtract } from '../connectors/runConnector';
import type { Ingest } from '../ingest/Ingest';
import { abortRun, openRun, whileLeased } from '../ingest/runs/runState';
import { stageRecords } from '../ingest/runs/stageRecords';
import { finishRun } from '../ingest/runs/upload';
import type { Services } from './Services';

/** Uploads the demo from inside the server, which needs no key. Doing it again is harmless. */
export async function loadDemo({ ingest }: Services): Promise<void> {
  const sink = inProcessSink(ingest);
  for (const extract of demoExtracts()) await writeExtract(extract, sink, { force: true });
}

function inProcessSink(ingest: Ingest): Sink {
  const { db } = ingest;
  return {
    async open(opening) {
      const id = await openRun(ingest, opening);
      return {
        id: String(id),
        add(records) {
          // The checks expect parsed JSON, in which no property is undefined.
          const incoming = records.map((it) => ({ value: JSON.parse(JSON.stringify(it)) }));
          return whileLeased(db, id, () => stageRecords(db, id, incoming));
        },
        finish: ({ completeScopes: scopes, warnings, force }) =>
          finishRun(ingest, id, { snapshot: scopes.length > 0, scopes, force, warnings }),
        abort: (reason = 'The records could not be staged.') => abortRun(ingest, id, reason),
      };
    },
  };
}
