import type { GraphView } from './GraphView';
import { sql, type Sql } from './sql';
import type { Property } from './tree';

/** Where a row named `resource` keeps a property. */
export type Location =
  | { column: Sql }
  | {
      document: Sql;
      /** An SQL/JSON path. Being lax, it looks into lists on its way. */
      path: string;
    };

const COLUMNS = new Map([
  ['uri', sql`resource.uri`],
  ['type', sql`resource.type`],
  ['name', sql`resource.name`],
]);

/** Only the sources that declare a resource count, unless none does. */
const observers = (result: Sql): Sql => sql`
  SELECT ${result} FROM observation
  JOIN scope ON scope.id = scope_id JOIN source ON source.id = source_id
  WHERE resource_id = resource.id
  GROUP BY origin = 'declared' ORDER BY origin = 'declared' DESC LIMIT 1`;

const inUtc = (time: Sql): Sql =>
  sql`to_jsonb(to_char(${time} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'))`;

const DERIVED = new Map<string, (view: GraphView) => Sql>([
  ['observed', () => sql`to_jsonb(resource.observed)`],
  ['first_observed', () => inUtc(sql`resource.first_observed`)],
  ['last_observed', () => inUtc(sql`(${observers(sql`max(greatest(seen_at, snapshot_at))`)})`)],
  ['sources', () => sql`(${observers(sql`jsonb_agg(DISTINCT source.name)`)})`],
  [
    'parent_container_name',
    ({ resources }) => sql`coalesce(
      (SELECT to_jsonb(name) FROM ${resources} AS parent
       WHERE parent.id = resource.parent_id AND parent.observed),
      resource.properties -> 'parent_container_name')`,
  ],
]);

/** The properties that are not read from `resource.properties`. */
export const COMPUTED_PROPERTIES = [...COLUMNS.keys(), ...DERIVED.keys()];

export function locateProperty({ path }: Pick<Property, 'path'>, view: GraphView): Location {
  const [name, ...keys] = path;
  const column = COLUMNS.get(name);
  if (column && keys.length === 0) return { column };
  const derive = DERIVED.get(name);
  if (derive) return { document: derive(view), path: jsonPath(keys) };
  return { document: sql`resource.properties`, path: jsonPath(path) };
}

export function jsonPath(keys: string[]): string {
  return ['$', ...keys.map((key) => JSON.stringify(key))].join('.');
}
