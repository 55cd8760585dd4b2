import type { Queryable } from '../../db/Database';
import { sql } from '../../db/sql';
import type { ScopeComparison, ScopeOverlap } from '../../model/records';
import { toStorable } from '../../model/storableText';
import { foldUri } from '../../model/uri';
import { readUploadRules } from '../records/UploadRules';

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
