import type { ReactNode } from 'react';
import { gql } from '../../client/gql';
import { Badge } from '../parts/Badge';
import { Uri } from '../parts/ResourceLink';
import { PagedTable } from '../parts/Table';

const CHANGES = gql(`
  query EdgeChanges($id: ID!, $first: Int!, $after: String) {
    run(id: $id) {
      page: edgeChanges(first: $first, after: $after) {
        totalCount pageInfo { hasNextPage endCursor }
        items: nodes { change kind from to }
      }
    }
  }`);

export function EdgeChanges({ id }: { id: string }): ReactNode {
  return (
    <PagedTable
      query={CHANGES}
      variables={{ id }}
      columns={{
        Change: (it) => <Badge value={it.change} />,
        Kind: (it) => <span className="muted nowrap">{it.kind.toLowerCase()}</span>,
        From: (it) => <Uri uri={it.from} />,
        To: (it) => <Uri uri={it.to} />,
      }}
    />
  );
}
