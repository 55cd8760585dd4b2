import type { UploadRecord } from '../../../model/records';
import type { Crawl } from '../Crawl';
import { readColumns } from './readColumns';
import { readCatalogs, readSchemas, readTables } from './readHierarchy';
import { readLineage, readViewLineage } from './readLineage';
import { readNotebookColumns, readNotebookRuns, readNotebookTables } from './readNotebookEvidence';
import { readNotebooks } from './readNotebooks';
import { readTags } from './readTags';
import { readColumnUsage, readDailyUsage, readTableUsage } from './readUsage';
import { readViews } from './readViews';

/** Each part of a crawl has a scope of its own, so one that cannot be read erases nothing. */
interface Part {
  scope: string;
  /** The earlier parts without which this one would take unread resources for deleted ones. */
  needs?: string[];
  /** It covers its scope only if every folder could be listed. */
  isOfNotebooks?: boolean;
  read(crawl: Crawl): AsyncIterable<UploadRecord>;
}

/**
 * In the order they run. `table_dependencies` and `upstream_fields` gather from part to part, and
 * the server takes a property from the first scope by name: `view_tables`, before `views`.
 */
export const PARTS: Part[] = [
  { scope: 'catalogs', read: readCatalogs },
  { scope: 'schemas', read: readSchemas },
  { scope: 'tables', read: readTables },
  { scope: 'columns', read: readColumns, needs: ['tables'] },
  { scope: 'catalog_tags', read: readTags('catalog'), needs: ['catalogs'] },
  { scope: 'schema_tags', read: readTags('schema'), needs: ['schemas'] },
  { scope: 'table_tags', read: readTags('table'), needs: ['tables'] },
  { scope: 'column_tags', read: readTags('column'), needs: ['columns'] },
  { scope: 'views', read: readViews, needs: ['columns'] },
  { scope: 'notebooks', read: readNotebooks, isOfNotebooks: true },
  { scope: 'notebook_runs', read: readNotebookRuns, isOfNotebooks: true },
  { scope: 'notebook_tables', read: readNotebookTables, needs: ['tables'], isOfNotebooks: true },
  { scope: 'notebook_columns', read: readNotebookColumns, needs: ['columns'], isOfNotebooks: true },
  { scope: 'table_lineage', read: readLineage('table'), needs: ['notebook_tables'] },
  { scope: 'column_lineage', read: readLineage('column'), needs: ['notebook_columns'] },
  { scope: 'view_tables', read: readViewLineage('table'), needs: ['views', 'table_lineage'] },
  { scope: 'view_columns', read: readViewLineage('column'), needs: ['views', 'column_lineage'] },
  { scope: 'table_usage', read: readTableUsage, needs: ['tables'] },
  { scope: 'column_usage', read: readColumnUsage, needs: ['columns'] },
  { scope: 'daily_usage', read: readDailyUsage, needs: ['table_usage'] },
];
