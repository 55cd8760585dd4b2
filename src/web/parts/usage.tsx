import type { ReactNode } from 'react';
import { gql, type ResultOf } from '../../client/gql';
import { SUMMARY } from '../client/Summary';
import { Choice } from './Choice';
import { ResourceLink } from './ResourceLink';
import type { Columns } from './Table';

export const USAGE = gql(
  `fragment Usage on UsageEdge { count lastUsedAt node { ...Summary } }`,
  SUMMARY,
);

type Usage = ResultOf<typeof USAGE>;

const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

export const usageColumns: Columns<Usage> = {
  Name: (it) => <ResourceLink resource={it.node} />,
  '#Uses': (it) => it.count,
  '#Last': (it) => <span className="muted">{DAY.format(new Date(it.lastUsedAt))}</span>,
};

const PERIODS = [14, 30, 60].map((days): [number, string] => [days, `${days} days`]);

export function PeriodChoice(props: { value: number; onChange(days: number): void }): ReactNode {
  return <Choice label="Period" options={PERIODS} {...props} />;
}
