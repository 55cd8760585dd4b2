import type { Observation } from '../../model/records';
import { warehouseUri } from './demoTables';

export const WORKSPACE = 'bi.demo';

interface Dashboard {
  id: string;
  name: string;
  owner: string;
  /** Columns or, where the tool cannot tell which it reads, whole tables. */
  reads: string[];
  /** What no source observes, and so shows as a placeholder. */
  spreadsheets?: string[];
}

const DASHBOARDS: Dashboard[] = [
  {
    id: 'revenue',
    name: 'Revenue',
    owner: 'finance@example.com',
    reads: ['marts.daily_revenue.order_date', 'marts.daily_revenue.revenue'],
    spreadsheets: ['sheets.demo.revenue_targets'],
  },
  {
    id: 'customer_health',
    name: 'Customer health',
    owner: 'growth@example.com',
    reads: [
      'marts.dim_customers.country',
      'marts.dim_customers.lifetime_value',
      'science.churn_scores.churn_risk',
    ],
  },
  {
    id: 'key_accounts',
    name: 'Key accounts',
    owner: 'growth@example.com',
    reads: ['marts.top_customers.email'],
  },
  {
    id: 'weekly_review',
    name: 'Weekly review',
    owner: 'finance@example.com',
    reads: ['marts.daily_revenue', 'marts.product_sales'],
  },
  {
    id: 'spring_campaign',
    name: 'Spring campaign',
    owner: 'growth@example.com',
    reads: ['marts.campaign_visits.campaign', 'marts.campaign_visits.visits'],
  },
];

export function demoDashboards(): Observation[] {
  return DASHBOARDS.map(({ id, name, owner, reads, spreadsheets = [] }) => {
    const tables = new Set(reads.map((read) => read.split('.', 2).join('.')));
    return {
      uri: `${WORKSPACE}.${id}`,
      properties: { type: 'powerbi_dashboard', name, parent_container: WORKSPACE, meta: { owner } },
      relationships: {
        upstream: [...[...tables].map(warehouseUri), ...spreadsheets],
        upstream_fields: reads.filter((read) => !tables.has(read)).map(warehouseUri),
      },
    };
  });
}
