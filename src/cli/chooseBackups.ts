import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { Backups } from '../model/backups';
import type { SettingFlags } from '../server/settings';
import { Client } from './Client';
import type { ClientOptions } from './options/withClientOptions';

/** Only a flag bypasses the server: the environment's DATABASE_URL may be another program's. */
export async function chooseBackups(options: ClientOptions & SettingFlags): Promise<Backups> {
  if (options.dataDir || options.databaseUrl) {
    return (await import('../server/storedBackups.js')).storedBackups(options);
  }
  const client = new Client(options);
  return {
    write: async (open) =>
      pipeline(await client.download('/v1/backup', 'application/gzip'), open()),
    restore: (path, force) =>
      client.post(`/v1/restore?force=${force}`, 'application/gzip', createReadStream(path)),
  };
}
