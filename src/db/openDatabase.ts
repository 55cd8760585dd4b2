import { messageOf, quote, UserError } from '../model/errors';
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
  warn: (message: string) => void = console.error,
): Promise<Database> {
  const db = databaseUrl
    ? connectToServer(databaseUrl, poolSize)
    : await connectToEmbedded(dataDir);
  try {
    await checkServer(db);
    const schema = await schemaInUse(db, warn);
    if (tables === 'migrate') await migrate(db, schema);
    else if (schema) await checkCurrent(db, schema);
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

/** Returns the URL's schema, unless `readLocalSettings` kept to a graph that is stored elsewhere. */
async function schemaInUse(
  db: Database,
  warn: (message: string) => void,
): Promise<string | undefined> {
  if (!db.schema) return undefined;
  const [{ current, leads }] = await db.query<{ current: string | null; leads: boolean }>(sql`
    SELECT current_schema() AS current,
           starts_with(current_setting('search_path') || ',', quote_ident(${db.schema}) || ',') AS leads`);
  if (leads || current === db.schema) return db.schema;
  warn(
    `The URL names the schema ${quote(db.schema)}, but an earlier release stored the graph in ` +
      `${quote(current ?? '')}, so Headwater uses that one. docs/postgres.md says how to move it.`,
  );
  return undefined;
}

/** Postgres passes over a missing schema on the search path, and would read the next one's tables. */
async function checkCurrent(db: Database, schema: string): Promise<void> {
  if ((await db.query(sql`SELECT WHERE current_schema() = ${schema}`)).length > 0) return;
  throw new UserError(`The schema ${quote(schema)} does not exist, or this role may not use it.`);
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
      const advice = /certificate|SSL|TLS|encryption/.test(cause ?? '')
        ? "Check the URL, with its sslmode, and name a private authority's file with sslrootcert."
        : 'Check that it runs and that the URL is right.';
      throw new UserError(`Cannot connect to Postgres (${cause}). ${advice}`, 'UNAVAILABLE');
    });
  if (version < OLDEST_POSTGRES) {
    throw new UserError(`Postgres ${version} is too old. Use ${OLDEST_POSTGRES} or later.`);
  }
  if (encoding !== 'UTF8') {
    throw new UserError(`The database's encoding is ${encoding}. Create one with ENCODING 'UTF8'.`);
  }
}
