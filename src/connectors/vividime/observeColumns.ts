import { normalizeDataType } from '../../model/normalizeDataType';
import type { Observation } from '../../model/records';
import { childUri, foldUri } from '../../model/uri';
import { columnRecord } from '../kit/warehouseRecords';
import { COLUMN_KINDS, DATA_TYPES, decode } from './codes';
import type { Graph, Resource } from './Graph';
import type { Scope } from './observeResources';
import type { LineageRow, Repository } from './tables';

const INDIRECT = 2;

/** Adds the columns of datasets and dashboards, and edges to their readers. Returns them by id. */
export function observeColumns(
  repository: Repository,
  graph: Graph,
  scope: Scope,
): Map<string, Observation> {
  const columns = new Map<string, Observation>();
  const columnsOf = new Map<Resource, Observation[]>();
  for (const row of repository.RESOURCE_COLUMN ?? []) {
    const resource = graph.find(row.resource_id, 'RESOURCE_COLUMN');
    if (!resource) continue;
    const column = observeColumn(row, scope.uris.of(resource), scope);
    columns.set(row.id, column);
    columnsOf.set(resource, [...(columnsOf.get(resource) ?? []), column]);
  }

  const direct = new Map<Resource, Observation[]>();
  const indirect: [reader: Observation, column: Observation][] = [];
  for (const { resource_id, column_id, depend_type } of repository.COLUMN_RELATION ?? []) {
    const reader = graph.find(resource_id, 'COLUMN_RELATION');
    const column = columns.get(column_id);
    if (!column) graph.warnOfUnknownId(column_id, 'COLUMN_RELATION');
    if (!reader || !column) continue;
    if (depend_type === INDIRECT) {
      indirect.push([scope.of(reader), column]);
    } else {
      scope.link(scope.of(reader).uri, 'upstream_fields', column.uri);
      direct.set(reader, [...(direct.get(reader) ?? []), column]);
    }
  }

  for (const [resource, own] of columnsOf) linkSameNames(own, direct.get(resource) ?? [], scope);
  const unreached = indirect.filter(([reader, { uri }]) => !fieldsAbove(reader, scope).has(uri));
  for (const [reader, { uri }] of unreached) scope.link(reader.uri, 'upstream_fields', uri);
  return columns;
}

function observeColumn(
  row: LineageRow<'RESOURCE_COLUMN'>,
  parentUri: string,
  scope: Scope,
): Observation {
  const { resource_id, owner_id = resource_id, col_name } = row;
  const name = col_name || row.id;
  // A dashboard may have a column of one name for each of its datasets.
  const prefix = owner_id === resource_id ? parentUri : childUri(parentUri, owner_id);
  const dataType = decode(row.data_type, DATA_TYPES);
  return scope.add(
    columnRecord(
      prefix,
      { name, dataType },
      {
        parent_container: parentUri,
        native_id: row.id,
        alias: row.col_view,
        normalized_data_type: dataType && normalizeDataType(dataType.replace('_', '')),
        column_kind: decode(row.col_type, COLUMN_KINDS),
        is_dimension: row.dim,
      },
    ),
  );
}

/** Returns the fields that a reader reaches through field-level edges. */
function fieldsAbove(reader: Observation, scope: Scope): Set<string> {
  const found = new Set(scope.linked(reader.uri, 'upstream_fields'));
  for (const uri of found) for (const next of scope.linked(uri, 'upstream_fields')) found.add(next);
  return found;
}

/**
 * Vividime records which columns a dataset reads, but not which of its own they become. One that
 * shares its name with just one of those is taken to come from it.
 */
function linkSameNames(own: Observation[], read: Observation[], scope: Scope): void {
  const byName = new Map<string, Observation | undefined>();
  for (const column of read.filter((it) => !own.some(({ uri }) => uri === it.uri))) {
    const name = foldUri(column.properties.name);
    byName.set(name, byName.has(name) ? undefined : column);
  }
  for (const column of own) {
    const sameName = byName.get(foldUri(column.properties.name));
    if (sameName) scope.link(column.uri, 'upstream_fields', sameName.uri);
  }
}
