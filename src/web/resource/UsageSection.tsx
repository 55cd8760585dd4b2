import { type ReactNode, useState } from 'react';
import { PAGE } from '../client/Page';
import { SUMMARY } from '../client/Summary';
import { PagedTable } from '../parts/PagedTable';
import { PeriodChoice } from '../parts/PeriodChoice';
import { Section } from '../parts/Section';
import { usageColumns } from '../parts/usageColumns';

const TITLES = { users: 'Users', uses: 'Uses' };

interface Props {
  uri: string;
  asOf?: string;
  relation: keyof typeof TITLES;
}

export function UsageSection({ relation, ...variables }: Props): ReactNode {
  const [days, setDays] = useState(30);
  const query = `
    query Usage($uri: String!, $asOf: DateTime, $days: Int, $first: Int!, $after: String) {
      resource(uri: $uri, asOf: $asOf) {
        page: ${relation}(days: $days, first: $first, after: $after) {
          ${PAGE}
          items: edges { count lastUsedAt node { ...Summary } }
        }
      }
    }
    ${SUMMARY}`;
  return (
    <Section title={TITLES[relation]} controls={<PeriodChoice value={days} onChange={setDays} />}>
      <PagedTable
        query={query}
        variables={{ ...variables, days }}
        columns={usageColumns}
        empty={`None in the last ${days} days.`}
      />
    </Section>
  );
}
