import { access, constants, stat } from 'node:fs/promises';
import type { Command } from 'commander';
import { messageOf, UserError } from '../../model/errors';
import { chooseBackups } from '../chooseBackups';
import { type ClientOptions, withClientOptions } from '../options/withClientOptions';
import { withDatabaseOptions } from '../options/withDatabaseOptions';
import { print, printError, printJson, withProgress } from '../output';

type Options = ClientOptions & { force?: boolean };

export function addRestore(program: Command): void {
  withDatabaseOptions(withClientOptions(program.command('restore <file>')))
    .description('load a backup, through a running server or straight into a database')
    .option('--force', 'replace the data that is there')
    .action(restore);
}

async function restore(file: string, options: Options): Promise<void> {
  await requireFile(file);
  const backups = await chooseBackups(options);
  const restored = await withProgress(
    () => 'Restoring',
    () => backups.restore(file, options.force ?? false),
  );
  if (options.json) return printJson(restored);
  const { rows, createdAt, skippedTables } = restored;
  for (const table of skippedTables) printError(`Left out "${table}": not a table of Headwater.`);
  print(`Restored ${rows.toLocaleString('en')} rows from the backup of ${createdAt}.`);
}

async function requireFile(file: string): Promise<void> {
  try {
    await access(file, constants.R_OK);
    if (!(await stat(file)).isFile()) throw new Error('it is not a plain file');
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new UserError(
      `Cannot read ${file}: ${missing ? 'there is no such file' : messageOf(error)}.`,
    );
  }
}
