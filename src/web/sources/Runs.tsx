import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { PAGE } from '../client/Page';
import { PagedTable } from '../parts/PagedTable';
import { Time } from '../parts/Time';
import { address } from '../shell/address';
import { REPORT, type Report, RunStatus } from './Report';

const RUNS = `
  query Runs($source: String, $first: Int!, $after: String) {
    page: runs(source: $source, first: $first, after: $after) {
      ${PAGE}
      items: nodes { ...Report }
    }
  }
  ${REPORT}`;

export function Runs({ source }: { source?: string }): ReactNode {
  return (
    <PagedTable<Report>
      query={RUNS}
      variables={{ source }}
      empty="No runs yet."
      columns={{
        Run: ({ id }) => (
          <Link href={address('/run', { id })} className="nowrap">
            Run {id}
          </Link>
        ),
        Source: (it) => it.source.name,
        Status: (it) => <RunStatus run={it} />,
        Started: (it) => <Time at={it.startedAt} />,
        '#Received': (it) => it.received,
        '#Created': (it) => it.created,
        '#Updated': (it) => it.updated,
        '#Removed': (it) => it.removed,
        '#Invalid': (it) => it.invalid,
        '#Problems': (it) => it.problems.totalCount,
      }}
    />
  );
}
