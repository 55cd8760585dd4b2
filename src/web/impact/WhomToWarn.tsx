import { type ReactNode, useState } from 'react';
import { gql } from '../../client/gql';
import { Section } from '../parts/Section';
import { PagedTable } from '../parts/Table';
import { PeriodChoice, USAGE, usageColumns } from '../parts/usage';
import { CsvButton } from './CsvButton';

const USERS = gql(
  `query ImpactUsers($uri: String!, $days: Int!, $first: Int!, $after: String) {
    impact(uris: [$uri], days: $days) {
      page: users(first: $first, after: $after) {
        totalCount pageInfo { hasNextPage endCursor }
        items: edges { ...Usage }
      }
    }
  }`,
  USAGE,
);

export function WhomToWarn({ uri, owners }: { uri: string; owners: string[] }): ReactNode {
  const [days, setDays] = useState(30);
  const list = { query: USERS, variables: { uri, days } };
  const download = (
    <CsvButton
      {...list}
      file="users.csv"
      columns={{
        uri: (it) => it.node.uri,
        name: (it) => it.node.name,
        uses: (it) => it.count,
        last_used_at: (it) => it.lastUsedAt,
      }}
    />
  );
  return (
    <aside>
      <Section title="Owners to warn" count={owners.length}>
        <p className="row">
          {owners.map((owner) => (
            <span key={owner} className="tag">
              {owner}
            </span>
          ))}
          {!owners.length && <span className="muted">None of these resources names an owner.</span>}
        </p>
      </Section>
      <Section title="Users to warn" controls={download}>
        <PeriodChoice value={days} onChange={setDays} />
        <PagedTable
          {...list}
          columns={usageColumns}
          empty={`Nobody has used them in the last ${days} days.`}
        />
      </Section>
    </aside>
  );
}
