import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { addAlias } from './commands/alias';
import { addBackup } from './commands/backup';
import { addCrawlDatabricks } from './commands/crawlDatabricks';
import { addImportDbt } from './commands/importDbt';
import { addImportOpenLineage } from './commands/importOpenLineage';
import { addImportSql } from './commands/importSql';
import { addImportVividime } from './commands/importVividime';
import { addKey } from './commands/key';
import { addImpact } from './commands/impact';
import { addLineage } from './commands/lineage';
import { addSearch } from './commands/search';
import { addRestore } from './commands/restore';
import { addServe } from './commands/serve';
import { addUpload } from './commands/upload';
import { write } from './output';

export function createProgram(): Command {
  const { version } = JSON.parse(readFileSync(join(__dirname, '../../package.json'), 'utf8'));
  const program = new Command('headwater')
    .description('A metadata and lineage API for a data stack.')
    .configureOutput({ writeOut: write })
    .version(version)
    .showHelpAfterError('Add --help to see how it is used.')
    .exitOverride();
  addServe(program);
  addUpload(program);
  const imports = program.command('import').description("read another tool's files");
  addImportDbt(imports);
  addImportOpenLineage(imports);
  addImportSql(imports);
  addImportVividime(imports);
  addCrawlDatabricks(program.command('crawl').description('read a live system'));
  addLineage(program);
  addImpact(program);
  addSearch(program);
  addAlias(program);
  addKey(program);
  addBackup(program);
  addRestore(program);
  return program;
}
