import type { ReactNode } from 'react';
import { gql, type ResultOf } from '../../client/gql';
import type { ItemOf } from '../client/Page';
import { SUMMARY } from '../client/Summary';
import { useVocabulary } from '../client/Vocabulary';
import { Badge } from '../parts/Badge';
import { ResourceLink, TypeName } from '../parts/ResourceLink';
import { Section } from '../parts/Section';
import { PagedTable } from '../parts/Table';
import { CsvButton } from './CsvButton';

const AFFECTED = gql(
  `query Affected($uri: String!, $first: Int!, $after: String) {
    impact(uris: [$uri]) {
      page: affected(first: $first, after: $after) {
        totalCount pageInfo { hasNextPage endCursor }
        items: edges { extent node { ...Summary } path { uri name type parent { name } } }
      }
    }
  }`,
  SUMMARY,
);

const EXTENTS = {
  WHOLE: 'It depends on what changes.',
  PARTIAL: 'Some of its fields are affected, or it is the code of an affected table.',
  POSSIBLE: 'It reads something partly affected, and no column lineage rules it out.',
};

type Effect = ItemOf<ResultOf<typeof AFFECTED>>;

export function Affected({ uri, count }: { uri: string; count: number }): ReactNode {
  const vocabulary = useVocabulary();
  const list = { query: AFFECTED, variables: { uri } };
  const why = ({ path }: Effect): string =>
    path
      .map(({ name, type, parent }) =>
        parent && vocabulary.isField(type) ? `${parent.name}.${name}` : name,
      )
      .join(' → ');
  const download = (
    <CsvButton
      {...list}
      file="affected.csv"
      columns={{
        uri: (it) => it.node.uri,
        name: (it) => it.node.name,
        type: (it) => it.node.type,
        extent: (it) => it.extent,
        path: (it) => it.path.map((step) => step.uri).join(' > '),
      }}
    />
  );
  return (
    <Section title="Affected" count={count} controls={count > 0 && download}>
      <PagedTable
        {...list}
        empty="Nothing that Headwater knows of depends on it."
        columns={{
          Name: (it) => <ResourceLink resource={it.node} />,
          Type: (it) => <TypeName type={it.node.type} />,
          Extent: (it) => (
            <span title={EXTENTS[it.extent]}>
              <Badge value={it.extent} />
            </span>
          ),
          Why: (it) => <span className="muted why">{why(it)}</span>,
        }}
      />
    </Section>
  );
}
