import type { ReactNode } from 'react';
import { PAGE } from '../client/Page';
import { SUMMARY, type Summary } from '../client/Summary';
import { Badge } from '../parts/Badge';
import { PagedTable } from '../parts/PagedTable';
import { ResourceLink } from '../parts/ResourceLink';
import { TypeName } from '../parts/TypeName';

const CHANGES = `
  query ResourceChanges($id: ID!, $first: Int!, $after: String) {
    run(id: $id) {
      page: resourceChanges(first: $first, after: $after) {
        ${PAGE}
        items: nodes { change uri changedProperties previousDataType dataType resource { ...Summary } }
      }
    }
  }
  ${SUMMARY}`;

interface Change {
  change: string;
  uri: string;
  changedProperties: string[];
  previousDataType: string | null;
  dataType: string | null;
  resource: Summary | null;
}

export function ResourceChanges({ id, startedAt }: { id: string; startedAt: string }): ReactNode {
  return (
    <PagedTable<Change>
      query={CHANGES}
      variables={{ id }}
      columns={{
        Change: (it) => <Badge value={it.change} />,
        Resource: ({ change, uri, resource }) =>
          resource ? (
            <ResourceLink resource={resource} asOf={change === 'REMOVED' ? startedAt : undefined} />
          ) : (
            <code>{uri}</code>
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
