import { type ReactNode, useState } from 'react';
import { gql } from '../../client/gql';
import { Section } from '../parts/Section';
import { PagedTable } from '../parts/Table';
import { PeriodChoice, USAGE, usageColumns } from '../parts/usage';

const TITLES = { users: 'Users', uses: 'Uses' };

const QUERIES = {
  users: gql(
    `query Users($uri: String!, $asOf: DateTime, $days: Int, $first: Int!, $after: String) {
      resource(uri: $uri, asOf: $asOf) {
        page: users(days: $days, first: $first, after: $after) {
          totalCount pageInfo { hasNextPage endCursor }
          items: edges { ...Usage }
        }
      }
    }`,
    USAGE,
  ),
  uses: gql(
    `query Uses($uri: String!, $asOf: DateTime, $days: Int, $first: Int!, $after: String) {
      resource(uri: $uri, asOf: $asOf) {
        page: uses(days: $days, first: $first, after: $after) {
          totalCount pageInfo { hasNextPage endCursor }
          items: edges { ...Usage }
        }
      }
    }`,
    USAGE,
  ),
};

interface Props {
  uri: string;
  asOf?: string;
  relation: keyof typeof TITLES;
}

export function UsageSection({ relation, ...variables }: Props): ReactNode {
  const [days, setDays] = useState(30);
  return (
    <Section title={TITLES[relation]} controls={<PeriodChoice value={days} onChange={setDays} />}>
      <PagedTable
        query={QUERIES[relation]}
        variables={{ ...variables, days }}
        columns={usageColumns}
        empty={`None in the last ${days} days.`}
      />
    </Section>
  );
}
