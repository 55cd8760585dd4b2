import type { ReactNode } from 'react';
import { PAGE } from '../client/Page';
import { Badge } from '../parts/Badge';
import { PagedTable } from '../parts/PagedTable';
import { Uri } from '../parts/Uri';

const PROBLEMS = `
  query Problems($id: ID!, $first: Int!, $after: String) {
    run(id: $id) {
      page: problems(first: $first, after: $after) {
        ${PAGE}
        items: nodes { severity code message line index uri }
      }
    }
  }`;

interface Problem {
  severity: string;
  code: string;
  message: string;
  line: number | null;
  index: number | null;
  uri: string | null;
}

export function Problems({ id }: { id: string }): ReactNode {
  return (
    <PagedTable<Problem>
      query={PROBLEMS}
      variables={{ id }}
      columns={{
        Severity: (it) => <Badge value={it.severity} />,
        Where: (it) => <span className="muted nowrap">{placeOf(it)}</span>,
        URI: (it) => it.uri && <Uri uri={it.uri} />,
        Problem: (it) => <span title={it.code}>{it.message}</span>,
      }}
    />
  );
}

function placeOf({ line, index }: Problem): string {
  if (line !== null) return `Line ${line}`;
  return index === null ? '' : `Record ${index + 1}`;
}
