import { type Command, Option } from 'commander';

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
