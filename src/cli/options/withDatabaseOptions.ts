import { type Command, Option } from 'commander';

/** Adds the flags that say where the data is. */
export function withDatabaseOptions(command: Command): Command {
  const dataDir = new Option('--data-dir <dir>', 'for the embedded database (default: .headwater)');
  return command
    .addOption(dataDir.conflicts('databaseUrl'))
    .option('--database-url <url>', 'a Postgres server instead (default: DATABASE_URL)');
}
