import type { ReactNode } from 'react';
import { PAGE } from '../client/Page';
import { SUMMARY, type Summary } from '../client/Summary';
import { PagedTable } from '../parts/PagedTable';
import { ResourceLink } from '../parts/ResourceLink';
import { TypeName } from '../parts/TypeName';

const RESULTS = `
  query Results($search: String, $eql: String, $types: [String!], $first: Int!, $after: String) {
    page: resources(search: $search, eql: $eql, types: $types, first: $first, after: $after) {
      ${PAGE}
      items: nodes { ...Summary description containerChain { name } }
    }
  }
  ${SUMMARY}`;

interface Result extends Summary {
  description: string | null;
  containerChain: { name: string }[];
}

export function Results(filter: { search?: string; eql?: string; types?: string[] }): ReactNode {
  return (
    <PagedTable<Result>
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
