import { once } from 'node:events';
import { type Command, InvalidArgumentError } from 'commander';
import type { SettingFlags } from '../../server/settings';
import { demoTour } from '../demoTour';
import { withDatabaseOptions } from '../options/withDatabaseOptions';
import { print, withProgress } from '../output';

interface ServeOptions extends SettingFlags {
  demo?: boolean;
}

const DEMO_DATA_DIR = '.headwater-demo';

export function addServe(program: Command): void {
  withDatabaseOptions(program.command('serve'))
    .description('start the server')
    .option(
      '--port <number>',
      'the port; 0 lets the system pick (default: PORT, or 4000)',
      checkPort,
    )
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--demo', `load a small data stack to try, by default into ${DEMO_DATA_DIR}`)
    .action(serve);
}

async function serve({ demo, ...flags }: ServeOptions): Promise<void> {
  // Only a flag puts the demo among real data: the environment's database is not enough.
  if (demo && !flags.databaseUrl) flags.dataDir ||= DEMO_DATA_DIR;
  // Otherwise graphql-js makes checks for developers on every field.
  process.env.NODE_ENV ??= 'production';
  // Loaded only here: the server's libraries would slow every other command's start.
  const { readSettings } = await import('../../server/settings.js');
  const { startServer } = await import('../../server/startServer.js');
  const server = await withProgress(
    () => 'Opening the database',
    () => startServer(readSettings(flags)),
  );
  const stopping = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  try {
    if (demo) {
      const { loadDemo } = await import('../../server/loadDemo.js');
      await withProgress(
        () => 'Loading the demo',
        () => loadDemo(server.services),
      );
    }
    const ready = `Headwater is ready at ${server.url}, with GraphQL at ${server.url}/graphql`;
    print(demo ? `${ready}\n${demoTour(server.url)}` : ready);
    await stopping;
  } finally {
    await server.stop();
  }
}

function checkPort(text: string): string {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return text;
  throw new InvalidArgumentError('Expected a port from 0 to 65535.');
}
