import { Readable } from 'node:stream';
import type { Command } from 'commander';
import { checkReadable } from '../../connectors/files/readText';
import { OPENLINEAGE_SOURCE } from '../../connectors/openlineage/naming';
import { Client } from '../Client';
import { type RunOptions, withRunOptions } from '../options/withRunOptions';
import { withProgress } from '../output';
import { storesPlaces } from '../queries/storesPlaces';
import { reportRun } from '../reportRun';
import { UploadBody } from '../upload/UploadBody';

interface ImportOptions extends RunOptions {
  source: string;
}

export function addImportOpenLineage(imports: Command): void {
  const command = imports
    .command('openlineage')
    .description('apply OpenLineage events, as one run')
    .argument('<file...>', 'an event, a list of events, or one event a line; also as .gz')
    .option('--source <name>', 'upload under this name', OPENLINEAGE_SOURCE);
  withRunOptions(command).action(importOpenLineage);
}

async function importOpenLineage(paths: string[], options: ImportOptions): Promise<void> {
  for (const path of paths) await checkReadable(path);
  const client = new Client(options);
  const body = new UploadBody(paths, {}, await storesPlaces(client), 'event');
  const flags = (['force', 'dryRun'] as const).filter((flag) => options[flag]);
  const path = `/v1/sources/${encodeURIComponent(options.source)}/openlineage?${flags.join('&')}`;
  const run = await withProgress(
    () => `Sent ${body.recordsRead.toLocaleString('en')} events`,
    () => client.post<{ id: string }>(path, body.contentType, Readable.from(body)),
  );
  await reportRun(client, run.id, options, body);
}
