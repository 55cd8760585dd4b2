import type { Observation } from '../../../model/records';
import { claim, sorted, type Crawl } from '../Crawl';
import type { Found } from '../Inventory';
import {
  accesses,
  activityParameters,
  IS_THIS_WORKSPACE,
  isWithin,
  keyOf,
  type Level,
} from './activitySql';

const LAST_RUNS = `
  SELECT query_source.notebook_id AS notebook_id, max(coalesce(end_time, start_time)) AS last_run
  FROM system.query.history
  WHERE ${isWithin(30, 'start_time')} AND ${IS_THIS_WORKSPACE}
    AND query_source.notebook_id IS NOT NULL
  GROUP BY query_source.notebook_id`;

/** The URIs that one notebook has read and written. */
type Evidence = Record<'reads' | 'writes', string[]>;

export async function* readNotebookRuns(crawl: Crawl): AsyncGenerator<Observation> {
  for await (const row of crawl.warehouse.query(LAST_RUNS, activityParameters(crawl))) {
    const notebook = crawl.inventory.notebooks.get(row.notebook_id ?? '');
    if (notebook) yield claim(notebook, { native_last_data_update: row.last_run });
  }
}

/** A notebook is downstream of the tables that it reads, and defines those that it writes. */
export async function* readNotebookTables(crawl: Crawl): AsyncGenerator<Observation> {
  for (const [notebook, { reads, writes }] of await gatherEvidence(crawl, 'table')) {
    const defines = sorted(writes);
    yield claim(notebook, { defines }, { upstream: sorted(reads), defines });
  }
}

export async function* readNotebookColumns(crawl: Crawl): AsyncGenerator<Observation> {
  for (const [notebook, { reads }] of await gatherEvidence(crawl, 'column')) {
    yield claim(notebook, {}, { upstream_fields: sorted(reads) });
  }
}

/** Also lists each notebook among the dependencies of what it reads. */
async function gatherEvidence(crawl: Crawl, level: Level): Promise<Map<Found, Evidence>> {
  const { warehouse, inventory } = crawl;
  const sql = `
    SELECT DISTINCT notebook_id, is_write, ${keyOf(level)}
    FROM (${accesses(level)}) a
    WHERE notebook_id IS NOT NULL AND ${isWithin(30)} AND ${IS_THIS_WORKSPACE}`;

  const gathered = new Map<Found, Evidence>();
  for await (const row of warehouse.query(sql, activityParameters(crawl))) {
    const names = [row.table_catalog, row.table_schema, row.table_name];
    const resource =
      level === 'table' ? inventory.table(...names) : inventory.column(names, row.column_name);
    if (!resource || !row.notebook_id) continue;

    const isWrite = row.is_write === 'true';
    const notebook = inventory.notebooks.get(row.notebook_id);
    const mayExist = notebook || !inventory.hasAllNotebooks;
    if (mayExist && !isWrite) {
      (resource.dependencies ??= new Set()).add(inventory.notebookUri(row.notebook_id));
    }
    if (!notebook) continue;
    const evidence = gathered.get(notebook) ?? { reads: [], writes: [] };
    evidence[isWrite ? 'writes' : 'reads'].push(resource.uri);
    gathered.set(notebook, evidence);
  }
  return gathered;
}
