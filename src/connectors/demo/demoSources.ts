import type { UploadRecord } from '../../model/records';
import { PRIORITIES } from '../../model/sourceSettings';
import { demoDashboards } from './demoDashboards';
import { demoDbtProject } from './demoDbtProject';
import { demoPeople } from './demoPeople';
import { demoWarehouse } from './demoWarehouse';

export interface DemoSource {
  source: string;
  priority: number;
  records: UploadRecord[];
}

/** A web shop's data stack, as three tools would report it. */
export function demoSources(now = new Date()): DemoSource[] {
  return [
    {
      source: 'demo.warehouse',
      priority: PRIORITIES.warehouse,
      records: demoWarehouse(),
    },
    { source: 'demo.dbt', priority: PRIORITIES.dbt, records: demoDbtProject() },
    {
      source: 'demo.bi',
      priority: PRIORITIES.businessIntelligence,
      records: [...demoDashboards(), ...demoPeople(now)],
    },
  ];
}
