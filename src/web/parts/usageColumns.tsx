import type { Summary } from '../client/Summary';
import { ResourceLink } from './ResourceLink';
import type { Columns } from './Table';

export interface Usage {
  node: Summary;
  count: number;
  lastUsedAt: string;
}

const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

export const usageColumns: Columns<Usage> = {
  Name: (it) => <ResourceLink resource={it.node} />,
  '#Uses': (it) => it.count,
  '#Last': (it) => <span className="muted">{DAY.format(new Date(it.lastUsedAt))}</span>,
};
