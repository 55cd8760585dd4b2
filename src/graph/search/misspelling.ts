import { sql } from '../../db/sql';
import { jsonPath } from '../../eql/locateProperty';
import type { Property } from '../../eql/tree';
import { quote } from '../../model/errors';
import { KNOWN_PROPERTIES } from '../../model/properties';
import { nearest } from '../../model/suggest';
import { batched } from '../batched';
import type { GraphReader } from '../GraphReader';

/** These are never taken for misspellings, even while no resource has them. */
const STANDARD = [...KNOWN_PROPERTIES].flatMap(([name, { keys = [] }]) => [
  name,
  ...keys.map((key) => `${name}.${key}`),
]);
const SAMPLE_OF_EACH_TYPE = 1_000;

/** A message, if no resource has a property and some have one of nearly that name. */
export async function misspelling(
  graph: GraphReader,
  { path, quoted }: Property,
): Promise<string | undefined> {
  if (quoted) return undefined;
  for (const [depth, key] of path.entries()) {
    const [holder, upToKey] = [path.slice(0, depth), path.slice(0, depth + 1)];
    if (STANDARD.includes(upToKey.join('.')) || (await isInUse(graph, jsonPath(upToKey)))) continue;
    const keys = await keysUnder(graph, jsonPath(holder));
    const near = nearest(key, depth === 0 ? [...STANDARD, ...keys] : keys);
    if (near === undefined) return undefined;
    const meant = path.with(depth, near).join('.');
    return `No resource has the property ${quote(path.join('.'))}. Did you mean ${quote(meant)}?`;
  }
  return undefined;
}

const isInUse = batched(async (graph, paths: string[]) => {
  const rows = await graph.query<{ used: boolean }>(sql`
    SELECT EXISTS (SELECT FROM resource WHERE properties @? path) AS used
    FROM unnest(${paths}::jsonpath[]) WITH ORDINALITY AS asked (path, place) ORDER BY place`);
  return rows.map(({ used }) => used);
});

const keysUnder = batched(async (graph, paths: string[]) => {
  const objects = paths.map((path) => `${path} ? (@.type() == "object")`);
  const rows = await graph.query<{ keys: string[] }>(sql`
    SELECT ARRAY(
      SELECT DISTINCT jsonb_object_keys(holder)
      FROM (SELECT DISTINCT type FROM resource) AS kind, LATERAL (
        SELECT holder FROM resource, jsonb_path_query(properties, path) AS holder
        WHERE type = kind.type LIMIT ${SAMPLE_OF_EACH_TYPE}) AS sample
      ORDER BY 1) AS keys
    FROM unnest(${objects}::jsonpath[]) WITH ORDINALITY AS asked (path, place) ORDER BY place`);
  return rows.map(({ keys }) => keys);
});
