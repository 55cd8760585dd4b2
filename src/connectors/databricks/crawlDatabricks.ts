import type { UploadRecord } from '../../model/records';
import { PRIORITIES } from '../../model/sourceSettings';
import type { Extract, Warning } from '../Extract';
import { DatabricksApi } from './client/DatabricksApi';
import { parseWorkspaceUrl } from './client/parseWorkspaceUrl';
import type { Credentials } from './client/readCredentials';
import { UnreadableTables } from './client/UnreadableTables';
import { Warehouse, type WarehouseOptions } from './client/Warehouse';
import type { Crawl } from './Crawl';
import { Inventory } from './Inventory';
import { NameFilter } from './NameFilter';
import { PARTS } from './parts';

export interface CrawlOptions extends WarehouseOptions {
  host: string;
  workspaceName?: string;
  include?: string[];
  exclude?: string[];
}

export function crawlDatabricks(options: CrawlOptions, credentials: Credentials): Extract {
  const url = parseWorkspaceUrl(options.host);
  const api = new DatabricksApi(url, credentials);
  const warnings = new Map<string, Warning>();
  const crawl: Crawl = {
    api,
    warehouse: new Warehouse(api, options),
    filter: new NameFilter(options),
    inventory: new Inventory(url.hostname),
    workspaceName: options.workspaceName ?? url.hostname,
    startedAt: new Date(),
    warn: (warning) => warnings.set(`${warning.uri} ${warning.message}`, warning),
  };
  const completeScopes: string[] = [];
  return {
    source: crawl.inventory.platformUri,
    settings: { priority: PRIORITIES.warehouse, openProperties: true },
    records: readParts(crawl, completeScopes),
    outcome: () => ({ completeScopes, warnings: [...warnings.values()] }),
  };
}

async function* readParts(crawl: Crawl, completeScopes: string[]): AsyncGenerator<UploadRecord> {
  const done = new Set<string>();
  for (const { scope, read, needs = [], isOfNotebooks } of PARTS) {
    if (!needs.every((need) => done.has(need))) continue;
    try {
      for await (const record of read(crawl)) yield 'uri' in record ? { ...record, scope } : record;
      done.add(scope);
      if (!isOfNotebooks || crawl.inventory.hasAllNotebooks) completeScopes.push(scope);
    } catch (error) {
      if (!(error instanceof UnreadableTables)) throw error;
      for (const message of error.remedies()) crawl.warn({ code: 'MISSING_GRANT', message });
    }
  }
}
