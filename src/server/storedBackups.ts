import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { checkBackup } from '../db/backup/readBackup';
import { restoreBackup } from '../db/backup/restoreBackup';
import { writeBackup } from '../db/backup/writeBackup';
import { openDatabase } from '../db/openDatabase';
import type { Backups, Restored } from '../model/backups';
import { UserError } from '../model/errors';
import { readSettings, type SettingFlags } from './settings';

/** Backups made straight from a database and restored straight into one, with no server. */
export function storedBackups(flags: SettingFlags): Backups {
  const settings = readSettings(flags);
  return {
    async write(open: () => Writable): Promise<void> {
      const { databaseUrl, dataDir } = settings;
      if (!databaseUrl && !existsSync(join(dataDir, 'postgres'))) {
        throw new UserError(`There is no embedded database in ${dataDir}. Check --data-dir.`);
      }
      // A backup made before an upgrade must not itself upgrade the database.
      const db = await openDatabase(settings, 'leave');
      await writeBackup(db, open).finally(() => db.close());
    },
    async restore(path: string, force: boolean): Promise<Restored> {
      const backup = await checkBackup(path);
      const db = await openDatabase(settings);
      return restoreBackup(db, backup, force).finally(() => db.close());
    },
  };
}
