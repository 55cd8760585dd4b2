import { messageOf, quote, UserError } from '../model/errors';
import type { Queryable, Transaction } from './Database';
import { identifier, sql } from './sql';

/** Names are quoted, ready for a statement that the user can paste. */
interface Rights {
  role: string;
  database: string;
  /** Null if no schema on the search path can be used. */
  schema: string | null;
  path: string;
  standby: boolean;
  readOnly: boolean;
  mayCreateTables: boolean | null;
  mayCreateSchemas: boolean;
  mayUseTemp: boolean;
  /** The owner of tables that the role may not read. */
  otherOwner: string | null;
  trigramSchema: string | null;
  mayUseTrigrams: boolean | null;
}

/** Refuses a database that Headwater cannot write to at all. */
export async function checkWritable(db: Queryable): Promise<void> {
  const { role, standby, readOnly } = await readRights(db);
  if (standby) {
    throw new UserError('The database is a read-only standby. Use its primary.', 'UNAVAILABLE');
  }
  if (readOnly) {
    throw new UserError(
      `The database is read-only for the role ${role}. ` +
        `Run: ALTER ROLE ${role} SET default_transaction_read_only = off`,
      'UNAVAILABLE',
    );
  }
}

/** Creates the schema that the URL names and pg_trgm if they are missing, or says what to grant. */
export async function prepareSchema(tx: Transaction, named?: string): Promise<void> {
  if (named) await ensureSchema(tx, named);
  const rights = await readRights(tx);
  const { role, database, schema, otherOwner, trigramSchema } = rights;
  if (!schema) {
    throw new UserError(
      `No schema on the search_path (${rights.path}) exists that the role ${role} may use. Run: ` +
        `CREATE SCHEMA name AUTHORIZATION ${role}, or GRANT USAGE, CREATE ON SCHEMA name TO ${role}`,
    );
  }
  if (!rights.mayCreateTables) {
    throw lacks(role, `create tables in the schema ${schema}`, `CREATE ON SCHEMA ${schema}`);
  }
  if (otherOwner) throw lacks(role, `use the tables, which ${otherOwner} owns`, otherOwner);
  if (!rights.mayUseTemp) {
    throw lacks(role, 'create temporary tables', `TEMPORARY ON DATABASE ${database}`);
  }
  if (!trigramSchema) return createTrigrams(tx, rights);
  if (!rights.mayUseTrigrams) {
    throw lacks(role, `use pg_trgm in ${trigramSchema}`, `USAGE ON SCHEMA ${trigramSchema}`);
  }
}

export async function checkMayCreateSchema(db: Queryable, purpose: string): Promise<void> {
  const { role, database, mayCreateSchemas } = await readRights(db);
  if (!mayCreateSchemas) throw lacks(role, `create ${purpose}`, `CREATE ON DATABASE ${database}`);
}

async function ensureSchema(tx: Transaction, name: string): Promise<void> {
  const [found] = await tx.query<{ id: string; role: string; usable: boolean }>(sql`
    SELECT quote_ident(nspname) AS id, quote_ident(current_user) AS role,
           has_schema_privilege(oid, 'USAGE') AS usable
    FROM pg_namespace WHERE nspname = ${name}`);
  if (!found) {
    await checkMayCreateSchema(tx, `the schema ${quote(name)}, which does not exist`);
    await tx.execute(sql`CREATE SCHEMA ${identifier(name)}`);
  } else if (!found.usable) {
    throw lacks(found.role, `use the schema ${found.id}`, `USAGE, CREATE ON SCHEMA ${found.id}`);
  }
}

async function createTrigrams(tx: Transaction, { role, database }: Rights): Promise<void> {
  await tx.execute(sql`CREATE EXTENSION pg_trgm`).catch((error) => {
    if (!['42501', '0A000', '58P01'].includes(error.code)) throw error;
    const remedy =
      error.code === '42501'
        ? `Have an administrator run CREATE EXTENSION pg_trgm, or: GRANT CREATE ON DATABASE ${database} TO ${role}`
        : "Install Postgres's contrib modules, or allow pg_trgm in the provider's settings.";
    throw new UserError(`Cannot create the extension pg_trgm (${messageOf(error)}). ${remedy}`);
  });
}

function lacks(role: string, action: string, grant: string): UserError {
  return new UserError(
    `The Postgres role ${role} may not ${action}. Run: GRANT ${grant} TO ${role}`,
  );
}

async function readRights(db: Queryable): Promise<Rights> {
  const [rights] = await db.query<Rights>(sql`
    SELECT quote_ident(current_user) AS role, quote_ident(current_database()) AS database,
           quote_ident(current_schema()) AS schema, current_setting('search_path') AS path,
           pg_is_in_recovery() AS standby,
           current_setting('default_transaction_read_only')::boolean AS "readOnly",
           has_schema_privilege(current_schema(), 'CREATE') AS "mayCreateTables",
           has_database_privilege(current_database(), 'CREATE') AS "mayCreateSchemas",
           has_database_privilege(current_database(), 'TEMPORARY') AS "mayUseTemp",
           (SELECT relowner::regrole::text FROM pg_class
            WHERE relname = '_prisma_migrations' AND NOT has_table_privilege(oid, 'SELECT')
              AND relnamespace = quote_ident(current_schema())::regnamespace) AS "otherOwner",
           extnamespace::regnamespace::text AS "trigramSchema",
           has_schema_privilege(extnamespace, 'USAGE') AS "mayUseTrigrams"
    FROM (SELECT) AS one LEFT JOIN pg_extension ON extname = 'pg_trgm'`);
  return rights;
}
