import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { gql, type ResultOf } from '../../client/gql';
import { useQuery } from '../client/request';
import { Failure, Loaded } from '../parts/Loaded';
import { Section } from '../parts/Section';
import { Time } from '../parts/Time';
import { address, useParams } from '../shell/address';
import { useTitle } from '../shell/useTitle';
import { EdgeChanges } from './EdgeChanges';
import { Problems } from './Problems';
import { REPORT, RunStatus, TALLIES } from './Report';
import { ResourceChanges } from './ResourceChanges';

const RUN = gql(
  `query Run($id: ID!) {
    run(id: $id) {
      ...Report
      actor error finishedAt
      resourceChanges(first: 0) { totalCount }
      edgeChanges(first: 0) { totalCount }
    }
  }`,
  REPORT,
);

type Run = NonNullable<ResultOf<typeof RUN>['run']>;

export function RunPage(): ReactNode {
  const { id = '' } = useParams();
  useTitle(`Run ${id}`);
  return (
    <Loaded answer={useQuery(RUN, { id })}>
      {({ run }) =>
        run ? <RunReport run={run} /> : <h1 className="notice">There is no run {id}</h1>
      }
    </Loaded>
  );
}

function RunReport({ run }: { run: Run }): ReactNode {
  const { id, source, startedAt, actor, error } = run;
  return (
    <div className="page short-tables">
      <header className="row">
        <nav aria-label="Source" className="breadcrumb">
          <Link href={address('/sources', { source: source.name })}>{source.name}</Link>
          <h1>Run {id}</h1>
        </nav>
        <RunStatus run={run} />
        <span className="muted">
          <Time at={startedAt} /> {actor && `by ${actor}`}
        </span>
      </header>
      {error && <Failure error={new Error(error)} />}
      <ul className="tallies">
        {TALLIES.map((tally) => (
          <li key={tally}>
            <strong>{run[tally].toLocaleString()}</strong> <span className="muted">{tally}</span>
          </li>
        ))}
      </ul>
      <Section title="Problems" count={run.problems.totalCount}>
        <Problems id={id} />
      </Section>
      <Section title="Changes to resources" count={run.resourceChanges.totalCount}>
        <ResourceChanges id={id} startedAt={startedAt} finishedAt={run.finishedAt} />
      </Section>
      <Section title="Changes to edges" count={run.edgeChanges.totalCount}>
        <EdgeChanges id={id} />
      </Section>
    </div>
  );
}
