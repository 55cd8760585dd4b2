import type { Queryable } from '../../db/Database';
import type { Origin } from '../../db/generated/enums';
import { sql } from '../../db/sql';
import type { ScopeComparison, ScopeOverlap } from '../../model/records';
import { toStorable } from '../../model/storableText';
import { foldUri } from '../../model/uri';
import { readUploadRules } from '../records/UploadRules';

export interface ScopeKey {
  sourceId: number;
  origin: Origin;
  name: string;
  ownerId?: number;
}

/** The ids of scopes, in the order asked. Those that do not exist are created. */
export async function ensureScopes(db: Queryable, keys: ScopeKey[]): Promise<number[]> {
  if (keys.length === 0) return [];
  const wanted = sql`
    unnest(${keys.map((it) => it.sourceId)}::int[], ${keys.map((it) => it.origin)}::origin[],
           ${keys.map((it) => it.ownerId ?? 0)}::int[], ${keys.map((it) => it.name)}::text[])
      WITH ORDINALITY AS wanted (source_id, origin, owner_id, name, position)
    LEFT JOIN scope USING (source_id, origin, owner_id, name)`;
  const rows = await db.query<{ id: number }>(sql`SELECT id FROM ${wanted} ORDER BY position`);
  if (rows.every(({ id }) => id !== null)) return rows.map(({ id }) => id);

  // In one order for every writer, so that two cannot deadlock.
  await db.query(sql`
    INSERT INTO scope (source_id, origin, owner_id, name)
    SELECT source_id, origin, owner_id, name FROM ${wanted} WHERE id IS NULL ORDER BY 1, 2, 3, 4
    ON CONFLICT DO NOTHING`);
  return ensureScopes(db, keys);
}

/** Counts each scope's tables, and those that the given URIs would name if they were uploaded. */
export async function compareScopes(
  db: Queryable,
  { source, scopes, tables, defined }: ScopeComparison,
): Promise<ScopeOverlap[]> {
  const { rewriteUri } = await readUploadRules(db, true);
  const stored = (uris: string[]): string[] =>
    uris.map((it) => toStorable(rewriteUri(foldUri(it))));
  return db.query<ScopeOverlap>(sql`
    SELECT scope.name AS scope,
      count(*)::int AS tables,
      count(*) FILTER (WHERE uri IN (SELECT unnest(${stored(tables)}::text[])))::int AS "sharedTables",
      count(subtype)::int AS defined,
      count(subtype) FILTER (WHERE uri IN (SELECT unnest(${stored(defined)}::text[])))::int AS "sharedDefined"
    FROM source
    JOIN scope ON scope.source_id = source.id AND origin = 'declared'
    JOIN observation ON scope_id = scope.id AND observation.properties ->> 'type' = 'table'
    JOIN resource ON resource.id = resource_id,
    LATERAL (SELECT observation.properties ->> 'subtype' AS subtype) AS stated
    WHERE source.name = ${toStorable(source.trim())} AND scope.name = ANY(${scopes.map(toStorable)})
    GROUP BY scope.name ORDER BY scope.name`);
}
