import type { ReactNode } from 'react';
import { PAGE } from '../client/Page';
import { SUMMARY, type Summary } from '../client/Summary';
import { PagedTable } from '../parts/PagedTable';
import { ResourceLink } from '../parts/ResourceLink';
import { Section } from '../parts/Section';
import { TypeName } from '../parts/TypeName';

const TITLES = { children: 'Contains', defines: 'Defines' };

interface Props {
  uri: string;
  asOf?: string;
  relation: keyof typeof TITLES;
  count: number;
  types?: string[];
}

export function RelatedSection({ relation, count, ...variables }: Props): ReactNode {
  const query = `
    query Related($uri: String!, $asOf: DateTime, $types: [String!], $first: Int!, $after: String) {
      resource(uri: $uri, asOf: $asOf) {
        page: ${relation}(types: $types, first: $first, after: $after) {
          ${PAGE}
          items: nodes { ...Summary }
        }
      }
    }
    ${SUMMARY}`;
  return (
    <Section title={TITLES[relation]} count={count}>
      <PagedTable<Summary>
        query={query}
        variables={variables}
        columns={{
          Name: (it) => <ResourceLink resource={it} asOf={variables.asOf} />,
          Type: (it) => <TypeName type={it.type} />,
        }}
      />
    </Section>
  );
}
