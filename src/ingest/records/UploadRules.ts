import type { Queryable } from '../../db/Database';
import { sql } from '../../db/sql';
import { BUILT_IN_TYPES } from '../../model/builtInTypes';

/** What the records of one source are checked against. */
export interface UploadRules {
  openProperties: boolean;
  types: ReadonlyMap<string, { fieldLike?: boolean }>;
  rewriteUri(uri: string): string;
}

export async function readUploadRules(
  db: Queryable,
  openProperties: boolean,
): Promise<UploadRules> {
  const [aliases, customTypes] = await Promise.all([
    db.query<Alias>(sql`SELECT from_prefix AS "from", to_prefix AS "to" FROM alias`),
    db.query<{ type: string; fieldLike: boolean }>(
      sql`SELECT type, field_like AS "fieldLike" FROM resource_type`,
    ),
  ]);
  const types = new Map<string, { fieldLike?: boolean }>(BUILT_IN_TYPES);
  for (const custom of customTypes) types.set(custom.type, custom);
  return { openProperties, types, rewriteUri: aliasRewriter(aliases) };
}

export interface Alias {
  from: string;
  to: string;
}

/**
 * Rewrites a URI's leading parts by the longest alias that matches, and the result by any other.
 * A URI already under an alias's target is left alone: `pg.db` may stand for `pg.db.example.com`.
 */
export function aliasRewriter(aliases: Alias[]): (uri: string) => string {
  const longestFirst = aliases.toSorted((a, b) => b.from.length - a.from.length);

  function rewrite(uri: string, unused: Alias[]): string {
    const alias = unused.find(
      ({ from, to }) => isUnder(uri, from) && !(to.length > from.length && isUnder(uri, to)),
    );
    if (!alias) return uri;
    const others = unused.filter((other) => other !== alias);
    return rewrite(alias.to + uri.slice(alias.from.length), others);
  }
  return (uri) => rewrite(uri, longestFirst);
}

export function isUnder(uri: string, prefix: string): boolean {
  return uri.startsWith(prefix) && (uri.length === prefix.length || uri[prefix.length] === '.');
}
