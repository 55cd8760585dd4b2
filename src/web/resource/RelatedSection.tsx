import type { ReactNode } from 'react';
import { gql } from '../../client/gql';
import { SUMMARY } from '../client/Summary';
import { ResourceLink, TypeName } from '../parts/ResourceLink';
import { Section } from '../parts/Section';
import { PagedTable } from '../parts/Table';

const TITLES = { children: 'Contains', defines: 'Defines' };

const QUERIES = {
  children: gql(
    `query Children($uri: String!, $asOf: DateTime, $types: [String!], $first: Int!, $after: String) {
      resource(uri: $uri, asOf: $asOf) {
        page: children(types: $types, first: $first, after: $after) {
          totalCount pageInfo { hasNextPage endCursor }
          items: nodes { ...Summary }
        }
      }
    }`,
    SUMMARY,
  ),
  defines: gql(
    `query Defines($uri: String!, $asOf: DateTime, $types: [String!], $first: Int!, $after: String) {
      resource(uri: $uri, asOf: $asOf) {
        page: defines(types: $types, first: $first, after: $after) {
          totalCount pageInfo { hasNextPage endCursor }
          items: nodes { ...Summary }
        }
      }
    }`,
    SUMMARY,
  ),
};

interface Props {
  uri: string;
  asOf?: string;
  relation: keyof typeof TITLES;
  count: number;
  types?: string[];
}

export function RelatedSection({ relation, count, ...variables }: Props): ReactNode {
  return (
    <Section title={TITLES[relation]} count={count}>
      <PagedTable
        query={QUERIES[relation]}
        variables={variables}
        columns={{
          Name: (it) => <ResourceLink resource={it} asOf={variables.asOf} />,
          Type: (it) => <TypeName type={it.type} />,
        }}
      />
    </Section>
  );
}
