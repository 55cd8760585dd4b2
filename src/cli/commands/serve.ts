import { once } from 'node:events';
import { type Command, Option } from 'commander';
import type { SettingFlags } from '../../server/settings';
import { print, withProgress } from '../output';

export function addServe(program: Command): void {
  withDatabaseOptions(program.command('serve'))
    .description('start the server')
    .option('--port <number>', 'the port; 0 lets the system pick (default: PORT, or 4000)')
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .action(serve);
}

/** Adds the flags that say where the data is. */
export function withDatabaseOptions(command: Command): Command {
  const dataDir = new Option('--data-dir <dir>', 'for the embedded database (default: .headwater)');
  return command
    .addOption(dataDir.conflicts('databaseUrl'))
    .option('--database-url <url>', 'a Postgres server instead (default: DATABASE_URL)');
}

async function serve(flags: SettingFlags): Promise<void> {
  // Loaded only here: the server's libraries would slow every other command's start.
  const { readSettings } = await import('../../server/settings.js');
  const { startServer } = await import('../../server/startServer.js');
  const server = await withProgress(
    () => 'Opening the database',
    () => startServer(readSettings(flags)),
  );
  const stopping = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  print(`Headwater is ready at ${server.url}, with GraphQL at ${server.url}/graphql`);
  await stopping;
  await server.stop();
}
