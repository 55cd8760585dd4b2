import { DEFAULT_SCOPE, type UploadRecord } from '../../model/records';
import { PRIORITIES } from '../../model/sourceSettings';
import type { Extract } from '../Connector';
import { demoDashboards } from './demoDashboards';
import { demoDbtProject } from './demoDbtProject';
import { demoPeople } from './demoPeople';
import { demoWarehouse } from './demoWarehouse';

/** Returns a web shop's data stack, as three tools would report it. */
export function demoExtracts(now = new Date()): Extract[] {
  return [
    snapshot('demo.warehouse', PRIORITIES.warehouse, demoWarehouse()),
    snapshot('demo.dbt', PRIORITIES.dbt, demoDbtProject()),
    snapshot('demo.bi', PRIORITIES.businessIntelligence, [...demoDashboards(), ...demoPeople(now)]),
  ];
}

function snapshot(source: string, priority: number, records: UploadRecord[]): Extract {
  return {
    source,
    settings: { priority, openProperties: true },
    records,
    outcome: () => ({ completeScopes: [DEFAULT_SCOPE], warnings: [] }),
  };
}
