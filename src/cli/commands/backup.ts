import { createReadStream, createWriteStream, statSync } from 'node:fs';
import { access, constants, rename, rm, stat, writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Backups } from '../../model/backups';
import { messageOf, UserError } from '../../model/errors';
import type { SettingFlags } from '../../server/settings';
import { Client } from '../Client';
import { type ClientOptions, withServerOrDatabaseOptions } from '../options';
import { print, printError, printJson, withProgress } from '../output';

export function addBackup(program: Command): void {
  withServerOrDatabaseOptions(program.command('backup <file>'))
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

type RestoreOptions = ClientOptions & { force?: boolean };

export function addRestore(program: Command): void {
  withServerOrDatabaseOptions(program.command('restore <file>'))
    .description('load a backup, through a running server or straight into a database')
    .option('--force', 'replace the data that is there')
    .action(restore);
}

async function restore(file: string, options: RestoreOptions): Promise<void> {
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

/** Only a flag bypasses the server: the environment's DATABASE_URL may be another program's. */
async function chooseBackups(options: ClientOptions & SettingFlags): Promise<Backups> {
  if (options.dataDir || options.databaseUrl) {
    return (await import('../../server/storedBackups.js')).storedBackups(options);
  }
  const client = new Client(options);
  return {
    write: async (open) =>
      pipeline(await client.download('/v1/backup', 'application/gzip'), open()),
    restore: (path, force) =>
      client.post(`/v1/restore?force=${force}`, 'application/gzip', createReadStream(path)),
  };
}
