import type { ReactNode } from 'react';
import { PAGE } from '../client/Page';
import { SUMMARY, type Summary } from '../client/Summary';
import { PagedTable } from '../parts/PagedTable';
import { ResourceLink } from '../parts/ResourceLink';
import { Section } from '../parts/Section';

const TITLES = { members: 'Members', groups: 'Member of' };

interface Props {
  uri: string;
  asOf?: string;
  relation: keyof typeof TITLES;
}

interface Membership {
  node: Summary;
  role: string | null;
  depth: number;
}

export function MembershipSection({ relation, ...variables }: Props): ReactNode {
  const query = `
    query Memberships($uri: String!, $asOf: DateTime, $first: Int!, $after: String) {
      resource(uri: $uri, asOf: $asOf) {
        page: ${relation}(depth: -1, first: $first, after: $after) {
          ${PAGE}
          items: edges { role depth node { ...Summary } }
        }
      }
    }
    ${SUMMARY}`;
  return (
    <Section title={TITLES[relation]}>
      <PagedTable<Membership>
        query={query}
        variables={variables}
        columns={{
          Name: (it) => <ResourceLink resource={it.node} />,
          Role: (it) => it.role,
          Membership: (it) => (
            <span className="muted">{it.depth > 1 ? 'Through a group' : 'Direct'}</span>
          ),
        }}
      />
    </Section>
  );
}
