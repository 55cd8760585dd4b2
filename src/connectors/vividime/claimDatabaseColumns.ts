import { columnUri } from '../../model/buildUri';
import type { Claim, Claims } from './Claims';
import type { Graph, Resource } from './Graph';
import type { Repository, Row } from './tables';

/** A database column that one dataset's SQL uses. */
export interface UsedColumn {
  row: Row<'SCRIPT_META_COLUMN'>;
  dataset: Resource;
  connection: Resource;
  uri: string;
  /** Whether one of the dataset's columns comes from it. */
  selected: boolean;
}

/** The database columns under SQL datasets, with their tables, and the columns made from them. */
export function claimDatabaseColumns(
  repository: Repository,
  graph: Graph,
  claims: Claims,
  datasetColumns: Map<string, Claim>,
): UsedColumn[] {
  // Full names go first, so that a shorter one can be recognised as the same table.
  const rows = (repository.SCRIPT_META_COLUMN ?? [])
    .filter((row) => row.table_name && row.column_name)
    .sort((a, b) => pathOf(b).length - pathOf(a).length);
  const byId = new Map<string, UsedColumn>();
  const used: UsedColumn[] = [];
  for (const row of rows) {
    const dataset = graph.find(row.resource_id, 'SCRIPT_META_COLUMN');
    const connection = dataset && graph.find(row.conn_id ?? '', 'SCRIPT_META_COLUMN');
    if (!dataset || !connection) continue;
    const table = claimTable(row, connection, claims);
    const uri = columnUri(table.uri, row.column_name);
    claims.add(uri, { type: 'column', name: row.column_name, parent_container: table.uri });
    linkTable(table, dataset, graph, claims);
    const column = { row, dataset, connection, uri, selected: false };
    byId.set(row.id, column);
    used.push(column);
  }

  for (const { meta_col_id, sql_col_id } of repository.META_COLUMN_RELATION ?? []) {
    const [column, source] = [datasetColumns.get(meta_col_id), byId.get(sql_col_id)];
    if (column && source) {
      column.fields.set(source.uri, ['SELECT']);
      source.selected = true;
    } else {
      graph.warnOfUnknownId(column ? sql_col_id : meta_col_id, 'META_COLUMN_RELATION');
    }
  }
  return used;
}

export function pathOf({ catalog_name, schema_name, table_name }: UsedColumn['row']): string[] {
  return [catalog_name, schema_name, table_name].filter((part) => part !== undefined);
}

function claimTable(row: UsedColumn['row'], connection: Resource, claims: Claims): Claim {
  const uri = claims.uris.ofTable(connection, pathOf(row));
  return claims.add(uri, { type: 'table', name: row.table_name! });
}

/** The relation tables stop at a SQL statement, and do not name the tables that it reads. */
function linkTable(table: Claim, dataset: Resource, graph: Graph, claims: Claims): void {
  if ([...graph.ancestorsOf(dataset)].some((read) => claims.uris.of(read) === table.uri)) return;
  claims.of(graph.statementOf(dataset) ?? dataset).upstream.add(table.uri);
}
