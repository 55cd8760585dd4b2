import { type ClientBase, escapeIdentifier, escapeLiteral } from 'pg';

/** What the statements and the driver's parsers assume: a value, and the others that also do. */
const ASSUMED: Record<string, [value: string, alike?: RegExp]> = {
  transaction_isolation: ['read committed'],
  datestyle: ['ISO', /^ISO/],
  intervalstyle: ['postgres'],
  bytea_output: ['hex'],
  extra_float_digits: ['1', /^[123]$/],
  standard_conforming_strings: ['on'],
  array_nulls: ['on'],
  quote_all_identifiers: ['off'],
  'pg_trgm.similarity_threshold': ['0.3'],
};

/** Is the comment on the record of migrations, unless a release that ignored `?schema=` made it. */
export const SCHEMA_CHOSEN = 'The migrations that Headwater has applied to this schema.';

/**
 * Whether a release that ignored `?schema=` stored a graph on the search path, and the schema $1
 * has none. The same URL must go on opening that graph.
 */
const STORED_ON_PATH = `
  to_regclass('revision') IS NOT NULL AND to_regclass('_prisma_migrations') IS NOT NULL
  AND obj_description(to_regclass('_prisma_migrations'), 'pg_class') IS NULL
  AND NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'revision')`;

interface Session {
  settings: Record<string, string | null>;
  path: string[];
  trigramSchema: string | null;
  storedOnPath: boolean;
}

/**
 * Returns the SET LOCAL statements that each transaction on a new connection must start with, which
 * on most servers are none. A company may give a role or a database any defaults. They cannot be
 * corrected once for the session, because a transaction pooler hands each transaction another one.
 */
export async function readLocalSettings(client: ClientBase, schema?: string): Promise<string> {
  const { rows } = await client.query<Session>(
    `SELECT (SELECT json_object_agg(name, current_setting(name, true))
             FROM unnest($2::text[]) AS name) AS settings,
            to_json(current_schemas(false)) AS path, ${STORED_ON_PATH} AS "storedOnPath",
            (SELECT nspname FROM pg_extension JOIN pg_namespace ON pg_namespace.oid = extnamespace
             WHERE extname = 'pg_trgm') AS "trigramSchema"`,
    [schema, Object.keys(ASSUMED)],
  );
  const [session] = rows;
  const corrections = Object.entries(ASSUMED).flatMap(([name, [value, alike]]) => {
    const found = session.settings[name] || value;
    return found === value || alike?.test(found) ? [] : `${name} = ${escapeLiteral(value)}`;
  });
  const path = searchPath(session, schema);
  if (path.join() !== session.path.join()) {
    corrections.push(`search_path = ${path.map(escapeIdentifier).join(', ')}`);
  }
  return corrections.map((it) => `SET LOCAL ${it}; `).join('');
}

/** Headwater's schema comes first. That of pg_trgm is added for search's index and operators. */
function searchPath({ path, trigramSchema, storedOnPath }: Session, schema?: string): string[] {
  const own = schema && !storedOnPath && schema !== path[0] ? [schema] : path;
  const lacksTrigrams = trigramSchema && own.length > 0 && !own.includes(trigramSchema);
  return lacksTrigrams && trigramSchema !== 'pg_catalog' ? [...own, trigramSchema] : own;
}
