import { Command } from 'commander';
import { VERSION } from '../util/version';
import { write } from './output';

/** Loads the function that adds each command, in the order of the help. */
const COMMANDS: Record<string, () => Promise<(program: Command) => void>> = {
  serve: async () => (await import('./commands/serve.js')).addServe,
  sync: async () => (await import('./commands/sync.js')).addSync,
  upload: async () => (await import('./commands/upload.js')).addUpload,
  import: async () => (await import('./commands/connectors.js')).addImport,
  crawl: async () => (await import('./commands/connectors.js')).addCrawl,
  lineage: async () => (await import('./commands/lineage.js')).addLineage,
  impact: async () => (await import('./commands/impact.js')).addImpact,
  search: async () => (await import('./commands/search.js')).addSearch,
  annotate: async () => (await import('./commands/annotate.js')).addAnnotate,
  'edit-lineage': async () => (await import('./commands/editLineage.js')).addEditLineage,
  mcp: async () => (await import('./commands/mcp.js')).addMcp,
  alias: async () => (await import('./commands/alias.js')).addAlias,
  key: async () => (await import('./commands/key.js')).addKey,
  backup: async () => (await import('./commands/backup.js')).addBackup,
  restore: async () => (await import('./commands/backup.js')).addRestore,
};

/**
 * Given the name of a command, the program has only that one, so that it starts without the others'
 * libraries. Otherwise it has them all, for its help and for its guesses at a mistyped name.
 */
export async function createProgram(wanted = ''): Promise<Command> {
  const program = new Command('headwater')
    .description('A metadata and lineage API for a data stack.')
    .configureOutput({ writeOut: write })
    .version(VERSION)
    .showHelpAfterError('Add --help to see how it is used.')
    .exitOverride();
  const loaders = Object.hasOwn(COMMANDS, wanted) ? [COMMANDS[wanted]] : Object.values(COMMANDS);
  for (const load of loaders) (await load())(program);
  return program;
}
