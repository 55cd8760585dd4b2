import type { ReactNode } from 'react';
import { gql, type ResultOf } from '../../client/gql';
import type { ItemOf } from '../client/Page';
import { Badge } from '../parts/Badge';
import { Uri } from '../parts/ResourceLink';
import { PagedTable } from '../parts/Table';

const PROBLEMS = gql(`
  query Problems($id: ID!, $first: Int!, $after: String) {
    run(id: $id) {
      page: problems(first: $first, after: $after) {
        totalCount pageInfo { hasNextPage endCursor }
        items: nodes { severity code message file line index uri }
      }
    }
  }`);

type Problem = ItemOf<ResultOf<typeof PROBLEMS>>;

export function Problems({ id }: { id: string }): ReactNode {
  return (
    <PagedTable
      query={PROBLEMS}
      variables={{ id }}
      columns={{
        Severity: (it) => <Badge value={it.severity} />,
        Where: (it) => <span className="muted">{placeOf(it)}</span>,
        URI: (it) => it.uri && <Uri uri={it.uri} />,
        Problem: (it) => <span title={it.code}>{causeOf(it)}</span>,
      }}
    />
  );
}

function placeOf(problem: Problem): string {
  const { file, line, index } = problem;
  if (file !== null) return leadOf(problem) ?? (line === null ? file : `${file}, line ${line}`);
  if (line !== null) return `Line ${line}`;
  return index === null ? '' : `Record ${index + 1}`;
}

function causeOf(problem: Problem): string {
  const lead = leadOf(problem);
  return lead ? problem.message.slice(`${lead}: `.length) : problem.message;
}

/** The place that leads a message, such as `b.json, record 2`. It has a column of its own. */
function leadOf({ file, message }: Problem): string | undefined {
  if (file === null || !message.startsWith(file)) return undefined;
  const within = /^, \w+ \d+(?=: )/.exec(message.slice(file.length));
  return within ? file + within[0] : undefined;
}
