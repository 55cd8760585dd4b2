import { Readable } from 'node:stream';
import type { Command } from 'commander';
import { readJsonRecords } from '../../connectors/files/readJsonRecords';
import { OPENLINEAGE_SOURCE } from '../../connectors/openlineage/naming';
import type { Problem } from '../../model/records';
import { Client } from '../Client';
import { withProgress } from '../output';
import { reportRun, type RunOptions, withRunOptions } from '../reportRun';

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
  // The server knows an event only by its position in the whole upload.
  const sent: { place: string; line?: number; fault?: string }[] = [];
  async function* lines(): AsyncGenerator<string> {
    for (const path of paths) {
      const first = sent.length;
      for await (const { value, line, fault } of readJsonRecords(path)) {
        const place = line ? `line ${line}` : `event ${sent.length - first + 1}`;
        sent.push({ place: `${path}, ${place}`, line, fault });
        yield `${fault ?? JSON.stringify(value)}\n`;
      }
    }
  }
  const locate = (problem: Problem): Problem => {
    if (problem.index == null) return problem;
    const { place, line, fault } = sent[problem.index];
    return { ...problem, line, message: `${place}: ${fault ?? problem.message}` };
  };

  const client = new Client(options);
  const flags = (['force', 'dryRun'] as const).filter((flag) => options[flag]);
  const path = `/v1/sources/${encodeURIComponent(options.source)}/openlineage?${flags.join('&')}`;
  const run = await withProgress(
    () => `Sent ${sent.length.toLocaleString('en')} events`,
    () => client.post<{ id: string }>(path, 'application/jsonl', Readable.from(lines())),
  );
  await reportRun(client, run.id, options, locate);
}
