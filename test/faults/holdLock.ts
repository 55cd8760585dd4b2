import { Client } from 'pg';
import { eventually } from '../support/eventually';
import { runSql } from '../support/TestDatabase';

const WAITERS = `
  SELECT query FROM pg_stat_activity
  WHERE datname = current_database() AND wait_event_type = 'Lock' AND query ~ $1`;

/** Holds a lock, so that a test can catch the server in the middle of a statement. */
export async function holdLock(url: string, statement: string) {
  const client = new Client(url);
  await client.on('error', () => {}).connect();
  await client.query(`BEGIN; ${statement}`);
  const waitFor = (count: number, pattern: string) =>
    eventually(async () => expect(await runSql(url, WAITERS, [pattern])).toHaveLength(count), 15);
  return { waitFor, release: () => client.end() };
}

/** Holds inference up just before it stores its findings, at `INSERT INTO scope`. */
export async function holdInference(url: string) {
  await runSql(
    url,
    `CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql
       AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END';
     CREATE TRIGGER wait BEFORE INSERT ON scope FOR EACH ROW
       WHEN (NEW.origin = 'inferred') EXECUTE FUNCTION wait()`,
  );
  return holdLock(url, 'SELECT pg_advisory_xact_lock(7)');
}

export const WRITE_LOCK = 'SELECT pg_advisory_xact_lock(4845232837)';
