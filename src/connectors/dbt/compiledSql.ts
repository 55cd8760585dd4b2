import type { TableName } from '../../sql/types';
import type { ManifestNode } from './artifactSchemas';
import type { Node } from './Project';

/**
 * dbt pastes each ephemeral model into its readers as a CTE. This puts a read of a stand-in table
 * in its place, so that lineage passes through the ephemeral model's own columns.
 */
export function isolateSql({
  language,
  compiled_code,
  extra_ctes,
}: ManifestNode): string | undefined {
  if (language === 'python') return undefined;
  let isolated = compiled_code;
  for (const { id, sql } of extra_ctes) {
    if (!sql) continue;
    const opening = sql.slice(0, sql.indexOf('(') + 1);
    isolated = isolated?.replace(
      sql,
      () => `${opening}select * from ${standInName(id).join('.')})`,
    );
  }
  return isolated;
}

export function standInName(uniqueId: string): TableName {
  return ['dbt', 'ephemeral', uniqueId.replace(/[^\p{L}\p{N}]/gu, '_')];
}

/** Where a node's SQL calls its own table or a parent's by a former name, puts the present one. */
export function renameRelations(
  sql: string,
  node: Node,
  formerName: (read: Node) => string | undefined,
): string {
  const renames = new Map<string, string>();
  for (const read of [node, ...node.parents]) {
    const [former, present] = [formerName(read), read.table?.relationName];
    if (former && present && former !== present) renames.set(former, present);
  }
  if (renames.size === 0) return sql;
  return sql.replace(relationPattern([...renames.keys()]), (former) => renames.get(former)!);
}

/** Matches any of the relation names, but not as part of a longer one. */
export function relationPattern(names: string[]): RegExp {
  const escaped = names.map((name) => name.replace(/[^\w\s]/g, '\\$&'));
  return new RegExp(`(?<![\\w$.])(?:${escaped.join('|')})(?![\\w$])`, 'g');
}
