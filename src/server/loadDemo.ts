import { demoSources } from '../connectors/demo/demoSources';
import { uploadRecords } from '../ingest/runs/uploadRecords';
import type { Services } from './Services';

/** Uploads the demo from inside the server, which needs no key. Doing it again is harmless. */
export async function loadDemo({ ingest }: Services): Promise<void> {
  for (const { source, priority, records } of demoSources()) {
    await uploadRecords(
      ingest,
      { source, settings: { priority, openProperties: true }, snapshot: true, force: true },
      records.map((record) => ({ value: JSON.parse(JSON.stringify(record)) })),
    );
  }
}
