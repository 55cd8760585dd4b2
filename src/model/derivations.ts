import type { GraphView } from './GraphView';
import type { Properties } from './records';
import { sql, type Sql } from './sql';

// How the derived properties are worked out. Each gives JSON, for a row named `resource`.

export interface Derivation {
  (view: GraphView): Sql;
  /** For a count of usage: selects the id and the count of all that have any. */
  totals?(view: GraphView): Sql;
}

export const firstObserved: Derivation = () => inUtc(sql`resource.first_observed`);

export const lastObserved: Derivation = () =>
  inUtc(overObservers(sql`max(greatest(seen_at, snapshot_at))`));

export const sources: Derivation = () => overObservers(sql`jsonb_agg(DISTINCT source.name)`);

/** Derived where the parent is observed, so that renaming a parent rewrites none of its children. */
export const parentName: Derivation = ({ resources }) => sql`coalesce(
  (SELECT to_jsonb(name) FROM ${resources} AS parent
   WHERE parent.id = resource.parent_id AND parent.observed),
  resource.properties -> 'parent_container_name')`;

export const deprecated = (): Sql =>
  sql`to_jsonb(resource.properties @> '{"meta": {"deprecated": true}}')`;

export const lastUsed: Derivation = (view) => inUtc(overUsage(sql`max(at)`, view));

export function uses(days: number): Derivation {
  return countOfUsage(sql`coalesce(sum(count), 0)`, days);
}

export function users(days: number): Derivation {
  return countOfUsage(sql`count(DISTINCT user_id)`, days);
}

function countOfUsage(count: Sql, days: number): Derivation {
  return Object.assign((view: GraphView) => sql`to_jsonb(${overUsage(count, view, days)})`, {
    totals: (view: GraphView) =>
      sql`SELECT resource_id, ${count} FROM usage WHERE ${view.usageWithin(days)} GROUP BY resource_id`,
  });
}

/** A figure that only Power BI's reports, dashboards and models have. */
export function ofPowerBi(figure: Derivation): Derivation {
  return (view) =>
    sql`CASE WHEN resource.type IN ('powerbi_report', 'powerbi_dashboard', 'powerbi_semantic_model') THEN ${figure(view)} END`;
}

export const dependentCount: Derivation = ({ dependentCounts }) => {
  if (!dependentCounts) throw new Error('The dependents have not been counted for this view.');
  return sql`coalesce(${dependentCounts} -> resource.id::text, '0')`;
};

/** A crawl names a database role where dbt names a team. Both own the table, so neither hides the other. */
export const NATIVE_OWNERS = sql`CASE WHEN resource.properties ? 'native_owners' THEN
  jsonb_path_query_array(resource.properties, '$.native_owners[*]') || (
    SELECT coalesce(jsonb_agg(entry ORDER BY entry), '[]')
    FROM observation, jsonb_path_query(observation.properties, '$.native_owners[*]') AS entry
    WHERE resource_id = resource.id) END`;

/** Reads names as `ownersOf` does. Null for none, so that `owners is null` finds the unowned. */
export const owners = (): Sql => sql`
  CASE WHEN resource.properties ?| '{native_owners,meta}' THEN (
    SELECT jsonb_agg(owner ORDER BY place) FROM (
      SELECT coalesce(nullif(entry -> 'email', 'null'), entry -> 'name', entry) AS owner,
             min(place) AS place
      FROM jsonb_path_query(
        jsonb_build_array(${NATIVE_OWNERS}, resource.properties #> '{meta,owner}'),
        '$[*][*]') WITH ORDINALITY AS listed (entry, place)
      GROUP BY 1
    ) AS named WHERE jsonb_typeof(owner) = 'string' AND owner <> '""') END`;

/** From `owners`, `native_owners` and `meta.owner`. Each is a name, an object with one, or a list of those. */
export function ownersOf({ owners, native_owners, meta }: Properties): string[] {
  type Entry = string | Properties | null | undefined;
  const entries = [
    owners,
    native_owners,
    (meta as Properties | undefined)?.owner,
  ].flat() as Entry[];
  const names = entries.map((it) => (typeof it === 'string' ? it : (it?.email ?? it?.name)));
  return [...new Set(names.filter((it): it is string => typeof it === 'string' && it !== ''))];
}

function overUsage(aggregate: Sql, view: GraphView, days?: number): Sql {
  return sql`(
    SELECT ${aggregate} FROM usage WHERE resource_id = resource.id AND ${view.usageWithin(days)})`;
}

/** An aggregate over a resource's claims. Only the sources that declare it count, unless none does. */
function overObservers(aggregate: Sql): Sql {
  return sql`(
    SELECT ${aggregate} FROM observation
    JOIN scope ON scope.id = scope_id JOIN source ON source.id = source_id
    WHERE resource_id = resource.id
    GROUP BY origin = 'declared' ORDER BY origin = 'declared' DESC LIMIT 1)`;
}

function inUtc(time: Sql): Sql {
  return sql`to_jsonb(to_char(${time} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'))`;
}
