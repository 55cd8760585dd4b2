import { type Command, InvalidArgumentError, Option } from 'commander';

export interface ClientOptions {
  url: string;
  json?: boolean;
}

/** Adds the flags of a command that talks to a server. */
export function withClientOptions(command: Command): Command {
  const url = new Option('--url <url>', "the server's base URL");
  return command
    .addOption(url.env('HEADWATER_URL').default('http://127.0.0.1:4000'))
    .option('--json', 'print the result as JSON');
}

/** Adds the flags that say where the data is. */
export function withDatabaseOptions(command: Command): Command {
  const dataDir = new Option('--data-dir <dir>', 'for the embedded database (default: .headwater)');
  return command
    .addOption(dataDir.conflicts('databaseUrl'))
    .option('--database-url <url>', 'a Postgres server instead (default: DATABASE_URL)');
}

/** Reads the value of a flag that counts something, such as hops or days. */
export function parseCount(text: string): number {
  if (/^[1-9]\d{0,4}$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError('Expected a whole number from 1 to 99999.');
}
