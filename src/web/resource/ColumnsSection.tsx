import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { gql, type ResultOf } from '../../client/gql';
import { Section } from '../parts/Section';
import { Table } from '../parts/Table';
import { address } from '../shell/address';

export const COLUMN = gql(
  `fragment Column on Column { name nativeDataType resource { uri description } }`,
);

type Column = ResultOf<typeof COLUMN>;

interface Props {
  uri: string;
  asOf?: string;
  columns: Column[];
}

export function ColumnsSection({ uri, asOf, columns }: Props): ReactNode {
  if (!columns.length) return null;
  const view = (tab: string, { resource }: Column): string =>
    address('/resource', { uri, asOf, tab, column: resource.uri });
  return (
    <Section title="Columns" count={columns.length}>
      <Table
        items={columns}
        columns={{
          Name: ({ name, resource }) => (
            <Link
              href={address('/resource', { uri: resource.uri, asOf, tab: 'details' })}
              className="resource-link"
            >
              {name}
            </Link>
          ),
          Type: (it) => <code className="muted data-type">{it.nativeDataType}</code>,
          Description: (it) => <span className="muted prose">{it.resource.description}</span>,
          Follow: (it) => (
            <span className="nowrap faint">
              <Link href={view('lineage', it)}>Trace</Link> ·{' '}
              <Link href={view('impact', it)}>Impact</Link>
            </span>
          ),
        }}
      />
    </Section>
  );
}
