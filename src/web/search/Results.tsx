import type { ReactNode } from 'react';
import { gql } from '../../client/gql';
import { SUMMARY } from '../client/Summary';
import { ResourceLink, TypeName } from '../parts/ResourceLink';
import { PagedTable } from '../parts/Table';

const RESULTS = gql(
  `query Results($search: String, $eql: String, $types: [String!], $first: Int!, $after: String) {
    page: resources(search: $search, eql: $eql, types: $types, first: $first, after: $after) {
      totalCount pageInfo { hasNextPage endCursor }
      items: nodes { ...Summary description containerChain { name } }
    }
  }`,
  SUMMARY,
);

export function Results(filter: { search?: string; eql?: string; types?: string[] }): ReactNode {
  return (
    <PagedTable
      query={RESULTS}
      variables={filter}
      empty="Nothing matches."
      columns={{
        Name: (it) => <ResourceLink resource={it} />,
        Type: (it) => <TypeName type={it.type} />,
        In: (it) => (
          <span className="muted">
            {it.containerChain
              .map(({ name }) => name)
              .reverse()
              .join(' / ')}
          </span>
        ),
        Description: (it) => (
          <span className="muted one-line" title={it.description ?? undefined}>
            {it.description}
          </span>
        ),
      }}
    />
  );
}
