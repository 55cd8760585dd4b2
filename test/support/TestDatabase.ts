import { hash, randomUUID } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'pg';
import { spawnHeadwater } from './headwater';
import { scratchFolder } from './scratch';

export interface TestDatabase {
  /** For `headwater serve`. */
  flags: string[];
  /** Only on a Postgres server. */
  url?: string;
  drop(): Promise<void>;
}

/** Set it to run the tests on a Postgres server, as a user who may create databases. */
export const SERVER_URL = process.env.TEST_DATABASE_URL;

export function createDatabase(): Promise<TestDatabase> {
  return SERVER_URL ? createServerDatabase(SERVER_URL) : createEmbeddedDatabase();
}

export async function createServerDatabase(serverUrl: string): Promise<TestDatabase> {
  const name = `headwater_test_${randomUUID().replaceAll('-', '')}`;
  await runSql(serverUrl, `CREATE DATABASE ${name}`);
  const url = Object.assign(new URL(serverUrl), { pathname: name }).href;
  const drop = async () => void (await runSql(serverUrl, `DROP DATABASE ${name} WITH (FORCE)`));
  return { flags: ['--database-url', url], url, drop };
}

export async function createEmbeddedDatabase(): Promise<TestDatabase> {
  const folder = scratchFolder();
  cpSync(await preparedDataDir(), folder, { recursive: true });
  return { flags: ['--data-dir', folder], drop: async () => {} };
}

export async function runSql(url: string, statement: string, values?: unknown[]) {
  const client = new Client(url);
  await client.connect();
  try {
    return (await client.query(statement, values)).rows;
  } finally {
    await client.end();
  }
}

/** A first start takes seconds, so its result is kept for as long as the migrations stay the same. */
async function preparedDataDir() {
  const root = join(__dirname, '../..');
  const migrations = readdirSync(join(root, 'prisma/migrations'))
    .filter((name) => /^\d/.test(name))
    .map((name) => readFileSync(join(root, 'prisma/migrations', name, 'migration.sql')));
  const cache = join(root, 'node_modules/.cache/headwater');
  const prepared = join(cache, hash('sha256', Buffer.concat(migrations)));
  if (existsSync(prepared)) return prepared;

  mkdirSync(cache, { recursive: true });
  const draft = join(cache, randomUUID());
  const { child, ended } = spawnHeadwater(['serve', '--port', '0', '--data-dir', draft]);
  child.stdout.once('data', () => child.kill());
  const { code, stderr } = await ended;
  if (code !== 0) throw new Error(`Could not prepare a database: ${stderr}`);
  if (existsSync(prepared)) return draft;
  renameSync(draft, prepared);
  return prepared;
}
