import { Client, escapeIdentifier } from 'pg';
import { messageOf, UserError } from '../../model/errors';
import type { RawTable } from './readRepository';
import { type LineageTableName, recognizeTable } from './tables';

interface StoredTable {
  schema: string;
  name: string;
  /** On the search path. */
  visible: boolean;
}

const CONNECT_TIMEOUT_MS = 15_000;

/** Reads the tables as they stood at one moment. No message repeats the URL, for its password. */
export async function readPostgresTables(url: string): Promise<Map<LineageTableName, RawTable>> {
  if (!URL.canParse(url) || /@/.test(new URL(url).pathname + new URL(url).hash)) {
    throw new UserError(
      'The Postgres URL is not valid. Percent-encode any / ? # or @ in its password.',
    );
  }
  let client: Client | undefined;
  try {
    client = new Client({ connectionString: url, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
    // A lost connection also fails the query in flight, which is where it is reported.
    client.on('error', () => {});
    await client.connect();
    await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY');
    const tables = new Map<LineageTableName, RawTable>();
    for (const [table, found] of await findTables(client)) {
      tables.set(table, await readTable(client, found));
    }
    await client.query('COMMIT');
    return tables;
  } catch (error) {
    if (error instanceof UserError) throw error;
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new UserError(`Could not read Vividime's database: ${cause}.`, 'UNAVAILABLE');
  } finally {
    await client?.end();
  }
}

/** The tables in the schema that has LINEAGE_RESOURCE. One that may not be read is not hidden. */
async function findTables(client: Client): Promise<Map<LineageTableName, StoredTable>> {
  const { rows } = await client.query<StoredTable>(`
    SELECT nspname AS schema, relname AS name, pg_table_is_visible(class.oid) AS visible
    FROM pg_class class JOIN pg_namespace namespace ON namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relname ~* '^line?-?age_[a-z_-]+$'
    ORDER BY 1, 2`);
  const homes = rows.filter(({ name }) => recognizeTable(name) === 'RESOURCE');
  const home = homes.length === 1 ? homes[0] : homes.find(({ visible }) => visible);
  if (!home && homes.length > 1) {
    throw new UserError(
      `Several schemas have LINEAGE_RESOURCE: ${homes.map(({ schema }) => schema).join(', ')}. ` +
        'Choose one by adding ?options=-csearch_path=SCHEMA to the URL.',
    );
  }
  const tables = new Map<LineageTableName, StoredTable>();
  for (const found of rows) {
    const table = recognizeTable(found.name);
    if (table && found.schema === home?.schema) tables.set(table, found);
  }
  return tables;
}

async function readTable(client: Client, { schema, name }: StoredTable): Promise<RawTable> {
  const { fields, rows } = await client.query({
    text: `SELECT * FROM ${escapeIdentifier(schema)}.${escapeIdentifier(name)}`,
    rowMode: 'array',
  });
  return {
    origin: `The table ${schema}.${name}`,
    header: fields.map((field) => field.name),
    rows: rows.map((cells, index) => ({
      cells: cells.map((cell) => String(cell ?? '')),
      place: `row ${index + 1}`,
    })),
  };
}
