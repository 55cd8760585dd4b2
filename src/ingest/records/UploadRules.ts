import type { Queryable } from '../../db/Database';
import { type Alias, aliasRewriter } from '../../model/aliases';
import { BUILT_IN_TYPES } from '../../model/builtInTypes';
import { sql } from '../../model/sql';

/** What the records of one source are checked against. */
export interface UploadRules {
  openProperties: boolean;
  types: ReadonlyMap<string, { fieldLike?: boolean }>;
  rewriteUri(uri: string): string;
}

/** The same as plain data, which can be sent to a thread. */
export interface StoredRules {
  openProperties: boolean;
  aliases: Alias[];
  customTypes: { type: string; fieldLike: boolean }[];
}

export async function readUploadRules(
  db: Queryable,
  openProperties: boolean,
): Promise<UploadRules> {
  return toUploadRules(await readStoredRules(db, openProperties));
}

export async function readStoredRules(
  db: Queryable,
  openProperties: boolean,
): Promise<StoredRules> {
  const [aliases, customTypes] = await Promise.all([
    db.query<Alias>(sql`SELECT from_prefix AS "from", to_prefix AS "to" FROM alias ORDER BY 1`),
    db.query<StoredRules['customTypes'][number]>(
      sql`SELECT type, field_like AS "fieldLike" FROM resource_type ORDER BY 1`,
    ),
  ]);
  return { openProperties, aliases, customTypes };
}

export function toUploadRules({ openProperties, aliases, customTypes }: StoredRules): UploadRules {
  const types = new Map<string, { fieldLike?: boolean }>(BUILT_IN_TYPES);
  for (const custom of customTypes) types.set(custom.type, custom);
  return { openProperties, types, rewriteUri: aliasRewriter(aliases) };
}
