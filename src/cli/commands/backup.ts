import { createWriteStream, statSync } from 'node:fs';
import { rename, rm, stat, writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { messageOf, UserError } from '../../model/errors';
import { chooseBackups } from '../chooseBackups';
import { type ClientOptions, withClientOptions } from '../options/withClientOptions';
import { withDatabaseOptions } from '../options/withDatabaseOptions';
import { print, printJson, withProgress } from '../output';

export function addBackup(program: Command): void {
  withDatabaseOptions(withClientOptions(program.command('backup <file>')))
    .description('save everything stored, from a running server or straight from a database')
    .action(backup);
}

async function backup(file: string, options: ClientOptions): Promise<void> {
  const backups = await chooseBackups(options);
  // Under another name until it is whole, so that a failure leaves an earlier backup as it was.
  const draft = `${file}.${process.pid}.partial`;
  try {
    if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
      throw new UserError(`${file} is not a plain file. Name the file to write.`);
    }
    await writeFile(draft, '', { mode: 0o600 });
    await withProgress(
      () => 'Backing up',
      () => backups.write(() => createWriteStream(draft, { flush: true })),
    );
    await rename(draft, file);
  } catch (error) {
    await rm(draft).catch(() => {});
    if (error instanceof UserError) throw error;
    throw new UserError(`No backup was written to ${file} (${messageOf(error)}).`);
  }
  const { size: bytes } = await stat(file);
  if (options.json) printJson({ file, bytes });
  else print(`Backed up to ${file} (${bytes.toLocaleString('en')} bytes).`);
}
