import type { ReactNode } from 'react';
import { gql, type ResultOf } from '../../client/gql';
import type { ItemOf } from '../client/Page';
import { SUMMARY } from '../client/Summary';
import { Badge } from '../parts/Badge';
import { ResourceLink, TypeName } from '../parts/ResourceLink';
import { PagedTable } from '../parts/Table';

const CHANGES = gql(
  `query ResourceChanges($id: ID!, $first: Int!, $after: String) {
    run(id: $id) {
      page: resourceChanges(first: $first, after: $after) {
        totalCount pageInfo { hasNextPage endCursor }
        items: nodes { change uri changedProperties previousDataType dataType resource { ...Summary } }
      }
    }
  }`,
  SUMMARY,
);

type Change = ItemOf<ResultOf<typeof CHANGES>>;

interface Props {
  id: string;
  startedAt: string;
  finishedAt: string | null;
}

export function ResourceChanges({ id, startedAt, finishedAt }: Props): ReactNode {
  // What no source observes any more is opened as of a time when this one did.
  const timeOf = ({ change, resource }: Change): string | undefined => {
    if (resource?.observed) return undefined;
    return change === 'REMOVED' ? startedAt : (finishedAt ?? undefined);
  };
  return (
    <PagedTable
      query={CHANGES}
      variables={{ id }}
      columns={{
        Change: (it) => <Badge value={it.change} />,
        Resource: (it) =>
          it.resource ? (
            <ResourceLink resource={it.resource} asOf={timeOf(it)} />
          ) : (
            <code>{it.uri}</code>
          ),
        Type: ({ resource }) => resource && <TypeName type={resource.type} />,
        Properties: (it) => <code className="muted">{differences(it)}</code>,
      }}
    />
  );
}

function differences({ changedProperties, previousDataType, dataType }: Change): string {
  const retyped = `native_data_type (${previousDataType ?? 'none'} → ${dataType ?? 'none'})`;
  return changedProperties.map((name) => (name === 'native_data_type' ? retyped : name)).join(', ');
}
