import { openDatabase } from '../../db/openDatabase';
import type { Keys } from '../../model/access';
import { readSettings, type SettingFlags } from '../settings';
import { KeyStore } from './KeyStore';

/** Reaches the keys with no server and no key: whoever has the database has the graph anyway. */
export async function withStoredKeys<Result>(
  flags: SettingFlags,
  work: (keys: Keys) => Promise<Result>,
): Promise<Result> {
  const db = await openDatabase(readSettings(flags));
  try {
    return await work(new KeyStore(db));
  } finally {
    await db.close();
  }
}
