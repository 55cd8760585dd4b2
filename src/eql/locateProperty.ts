import { KNOWN_PROPERTIES } from '../model/properties';
import { raw, sql, type Sql } from '../model/sql';
import type { GraphView } from './GraphView';
import type { Property } from './tree';

/** Where a row named `resource` keeps a property. */
export type Location =
  | { column: Sql }
  | {
      document: Sql;
      /** An SQL/JSON path. Being lax, it looks into lists on its way. */
      path: string;
    };

export function locateProperty({ path }: Pick<Property, 'path'>, view: GraphView): Location {
  const [name, ...keys] = path;
  const { column, derive } = KNOWN_PROPERTIES.get(name) ?? {};
  if (column && keys.length === 0) return { column: raw(`resource.${name}`) };
  if (derive) return { document: derive(view.resources), path: jsonPath(keys) };
  return { document: sql`resource.properties`, path: jsonPath(path) };
}

export function jsonPath(keys: string[]): string {
  return ['$', ...keys.map((key) => JSON.stringify(key))].join('.');
}
