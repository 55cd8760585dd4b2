import { Command } from 'commander';
import { addAlias } from './commands/alias';
import { addServe } from './commands/serve';
import { addUpload } from './commands/upload';

export function createProgram(): Command {
  const program = new Command('headwater')
    .description('A metadata and lineage API for a data stack.')
    .showHelpAfterError('Add --help to see how it is used.')
    .exitOverride();
  addServe(program);
  addUpload(program);
  program.command('import').description("read another tool's files");
  program.command('crawl').description('read a live system');
  addAlias(program);
  return program;
}
