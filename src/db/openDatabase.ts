import { messageOf, UserError } from '../model/errors';
import { Database } from './Database';
import { migrate } from './migrate';
import { sql } from './sql';
import { startEmbedded } from './startEmbedded';

export interface DatabaseLocation {
  /** A Postgres server. Left out, the embedded database in `dataDir`. */
  databaseUrl?: string;
  dataDir: string;
  /** The most connections to a server. */
  poolSize?: number;
}

const OLDEST_POSTGRES = 15;

/** Connects, and brings the tables up to date unless they are to be left as they are. */
export async function openDatabase(
  { databaseUrl, dataDir, poolSize }: DatabaseLocation,
  tables: 'migrate' | 'leave' = 'migrate',
): Promise<Database> {
  const db = databaseUrl
    ? connectToServer(databaseUrl, poolSize)
    : await connectToEmbedded(dataDir);
  try {
    await checkServer(db);
    if (tables === 'migrate') await migrate(db);
    return db;
  } catch (error) {
    await db.close();
    throw error;
  }
}

export function connectToServer(url: string, poolSize?: number): Database {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new UserError('A database URL has the form postgres://user:password@host:5432/database.');
  }
  return new Database({ connectionString: url, application_name: 'headwater', max: poolSize });
}

async function connectToEmbedded(dataDir: string): Promise<Database> {
  const embedded = await startEmbedded(dataDir);
  // PGlite has one session. A second connection would mix its statements into the first one's.
  const pool = { host: embedded.socketDir, port: 5432, max: 1, idleTimeoutMillis: 0 };
  const db = new Database(
    { ...pool, user: 'postgres', database: 'postgres', ssl: false },
    embedded,
  );
  // Reads run outside a transaction here, so they cannot set this for themselves.
  await db.execute(sql`SET work_mem = '64MB'`);
  return db;
}

async function checkServer(db: Database): Promise<void> {
  const [{ version, encoding }] = await db
    .query<{ version: number; encoding: string }>(
      sql`SELECT current_setting('server_version_num')::int / 10000 AS version,
                 current_setting('server_encoding') AS encoding`,
    )
    .catch((failure: Error) => {
      const error = (failure.cause ?? failure) as NodeJS.ErrnoException;
      const cause = messageOf(error) || error.code;
      throw new UserError(
        `Cannot connect to Postgres (${cause}). Check that it runs and that the URL is right.`,
        'UNAVAILABLE',
      );
    });
  if (version < OLDEST_POSTGRES) {
    throw new UserError(`Postgres ${version} is too old. Use ${OLDEST_POSTGRES} or later.`);
  }
  if (encoding !== 'UTF8') {
    throw new UserError(`The database's encoding is ${encoding}. Create one with ENCODING 'UTF8'.`);
  }
}
