import type { Observation, Properties } from '../../model/records';
import type { SqlAnalyzer } from '../../sql/SqlAnalyzer';
import type { Warning } from '../Connector';
import type { NameFilter } from '../kit/NameFilter';
import type { DatabricksApi } from './DatabricksApi';
import type { Found, Inventory } from './Inventory';
import type { Warehouse } from './Warehouse';

/** What the parts of one crawl share. */
export interface Crawl {
  api: DatabricksApi;
  warehouse: Warehouse;
  filter: NameFilter;
  analyzer: SqlAnalyzer;
  inventory: Inventory;
  workspaceName: string;
  /** Every window of time ends here. */
  startedAt: Date;
  warn(warning: Warning): void;
}

export function claim(
  { uri, type, name }: Found,
  properties: Properties,
  relationships?: Observation['relationships'],
): Observation {
  return { uri, properties: { type, name, ...properties }, relationships };
}

/** Sorted, so that the same facts make the same record whatever order the rows came in. */
export function sorted(texts: Iterable<string> = []): string[] {
  return [...texts].sort();
}
