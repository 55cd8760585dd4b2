import type { Command } from 'commander';
import type { Extract } from '../connectors/Extract';
import { quote, UserError } from '../model/errors';
import type { UploadRecord } from '../model/records';
import { Client } from './Client';
import { type RunOptions, withRunOptions } from './options/withRunOptions';
import { withProgress } from './output';
import { storesPlaces } from './queries/storesPlaces';
import { reportRun } from './reportRun';

export interface ExtractOptions extends RunOptions {
  source?: string;
}

const BATCH_RECORDS = 2_000;
const BATCH_CHARACTERS = 2_000_000;

/** Adds the flags that every connector's command takes. */
export function withExtractOptions(command: Command): Command {
  return withRunOptions(command.option('--source <name>', 'upload under this name'));
}

/** Sends what a connector reads as one run, and prints the report. */
export async function sendExtract(extract: Extract, options: ExtractOptions): Promise<void> {
  const client = new Client(options);
  const source = options.source ?? extract.source;
  if (extract.settings.openProperties) await refuseClosedSource(client, source);
  const placed = await storesPlaces(client);
  const { openRun } = await client.graphql<{ openRun: { id: string } }>(
    `mutation ($source: String!, $settings: SourceSettingsInput, $dryRun: Boolean) {
      openRun(source: $source, settings: $settings, dryRun: $dryRun) { id }
    }`,
    { source, settings: extract.settings, dryRun: options.dryRun },
  );
  const { id } = openRun;
  const abort = (reason?: string): Promise<unknown> =>
    client
      .graphql(
        'mutation ($id: ID!, $reason: String) { abortRun(id: $id, reason: $reason) { id } }',
        { id, reason },
      )
      .catch(() => {});
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => void abort().then(() => process.kill(process.pid, signal)));
  }

  try {
    await feed(client, id, extract);
  } catch (error) {
    await abort(error instanceof UserError ? error.message : undefined);
    throw error;
  }
  await withProgress(
    () => 'Applying',
    () => finish(client, id, extract, options, placed),
  );
  await reportRun(client, id, options, { placed });
}

/** One that was configured or uploaded to before the first import would skip nearly every record. */
async function refuseClosedSource(client: Client, name: string): Promise<void> {
  const { source } = await client.graphql<{ source: { openProperties: boolean } | null }>(
    'query ($name: String!) { source(name: $name) { openProperties } }',
    { name },
  );
  if (!source || source.openProperties) return;
  throw new UserError(
    `The source ${quote(name)} does not take the properties that this import sends. Set its ` +
      'openProperties with configureSource, or name another with --source.',
  );
}

async function feed(client: Client, id: string, { records }: Extract): Promise<void> {
  let sent = 0;
  await withProgress(
    () => `Sent ${sent.toLocaleString('en')} records`,
    async () => {
      for await (const batch of inBatches(records)) {
        await client.graphql(
          'mutation ($id: ID!, $batch: [JSON]!) { addToRun(id: $id, records: $batch) { id } }',
          { id, batch },
        );
        sent += batch.length;
      }
    },
  );
}

async function* inBatches(records: Extract['records']): AsyncGenerator<UploadRecord[]> {
  let batch: UploadRecord[] = [];
  let characters = 0;
  for await (const record of records) {
    characters += JSON.stringify(record).length;
    if (batch.push(record) < BATCH_RECORDS && characters < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function finish(
  client: Client,
  id: string,
  extract: Extract,
  { force }: RunOptions,
  placed: boolean,
): Promise<unknown> {
  const { completeScopes: scopes, warnings } = extract.outcome();
  return client.graphql(
    `mutation ($id: ID!, $snapshot: Boolean, $scopes: [String!], $force: Boolean, $warnings: [WarningInput!]) {
      finishRun(id: $id, snapshot: $snapshot, scopes: $scopes, force: $force, warnings: $warnings) { id }
    }`,
    {
      id,
      snapshot: scopes.length > 0,
      scopes,
      force,
      warnings: warnings.map(({ code, message, file, line, uri }) => ({
        code,
        message,
        uri,
        ...(placed && { file, line }),
      })),
    },
  );
}
