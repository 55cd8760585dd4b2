import { childUri, columnUri } from '../../model/buildUri';
import { normalizeDataType } from '../../model/normalizeDataType';
import { foldUri } from '../../model/uri';
import type { Claim, Claims } from './Claims';
import { COLUMN_KINDS, DATA_TYPES, decode } from './codes';
import type { Graph, Resource } from './Graph';
import type { Repository, Row } from './tables';

const INDIRECT = 2;

/** The columns of datasets and dashboards, and who reads them. Returns them by id. */
export function claimColumns(
  repository: Repository,
  graph: Graph,
  claims: Claims,
): Map<string, Claim> {
  const columns = new Map<string, Claim>();
  const columnsOf = new Map<Resource, Claim[]>();
  for (const row of repository.RESOURCE_COLUMN ?? []) {
    const resource = graph.find(row.resource_id, 'RESOURCE_COLUMN');
    if (!resource) continue;
    const column = claimColumn(row, claims.uris.of(resource), claims);
    columns.set(row.id, column);
    columnsOf.set(resource, [...(columnsOf.get(resource) ?? []), column]);
  }

  const direct = new Map<Resource, Claim[]>();
  const indirect: [reader: Claim, column: Claim][] = [];
  for (const { resource_id, column_id, depend_type } of repository.COLUMN_RELATION ?? []) {
    const reader = graph.find(resource_id, 'COLUMN_RELATION');
    const column = columns.get(column_id);
    if (!column) graph.warnOfUnknownId(column_id, 'COLUMN_RELATION');
    if (!reader || !column) continue;
    if (depend_type === INDIRECT) {
      indirect.push([claims.of(reader), column]);
    } else {
      claims.of(reader).fields.set(column.uri, []);
      direct.set(reader, [...(direct.get(reader) ?? []), column]);
    }
  }

  for (const [resource, own] of columnsOf) linkNamesakes(own, direct.get(resource) ?? []);
  const unreached = indirect.filter(([reader, { uri }]) => !claims.fieldsAbove(reader).has(uri));
  for (const [reader, { uri }] of unreached) reader.fields.set(uri, []);
  return columns;
}

function claimColumn(row: Row<'RESOURCE_COLUMN'>, parentUri: string, claims: Claims): Claim {
  const { resource_id, owner_id = resource_id, col_name } = row;
  const name = col_name || row.id;
  // A dashboard may have a column of one name for each of its datasets.
  const uri = columnUri(owner_id === resource_id ? parentUri : childUri(parentUri, owner_id), name);
  const dataType = decode(row.data_type, DATA_TYPES);
  return claims.add(uri, {
    type: 'column',
    name,
    parent_container: parentUri,
    native_id: row.id,
    alias: row.col_view,
    native_data_type: dataType,
    normalized_data_type: dataType && normalizeDataType(dataType.replace('_', '')),
    column_kind: decode(row.col_type, COLUMN_KINDS),
    is_dimension: row.dim,
  });
}

/**
 * Vividime records which columns a dataset reads, but not which of its own they become. One that
 * shares its name with just one of those is taken to come from it.
 */
function linkNamesakes(own: Claim[], read: Claim[]): void {
  const byName = new Map<string, Claim | undefined>();
  for (const column of read.filter((it) => !own.includes(it))) {
    const name = foldUri(column.properties.name);
    byName.set(name, byName.has(name) ? undefined : column);
  }
  for (const column of own) {
    const namesake = byName.get(foldUri(column.properties.name));
    if (namesake) column.fields.set(namesake.uri, []);
  }
}
