import { Readable } from 'node:stream';
import type { Command } from 'commander';
import { Client } from '../Client';
import { readJsonRecords } from '../readJsonRecords';
import { reportRun, type RunOptions, withRunOptions } from '../reportRun';

interface UploadOptions extends RunOptions {
  source: string;
  snapshot?: boolean;
}

export function addUpload(program: Command): void {
  withRunOptions(program.command('upload'))
    .description('upload observations or usage, as one run')
    .argument('<file...>', '.json, .jsonl or .ndjson, each also as .gz')
    .requiredOption('--source <name>', 'upload under this name')
    .option('--snapshot', 'retire what the source observed before and does not send again')
    .action(upload);
}

async function upload(paths: string[], options: UploadOptions): Promise<void> {
  async function* lines(): AsyncGenerator<string> {
    for (const path of paths) {
      for await (const { value, fault } of readJsonRecords(path)) {
        yield `${fault ?? JSON.stringify(value)}\n`;
      }
    }
  }
  const client = new Client(options);
  const flags = (['snapshot', 'force', 'dryRun'] as const).filter((flag) => options[flag]);
  const path = `/v1/sources/${encodeURIComponent(options.source)}/runs?${flags.join('&')}`;
  const run = await client.post<{ id: string }>(path, 'application/jsonl', Readable.from(lines()));
  await reportRun(client, run.id, options);
}
