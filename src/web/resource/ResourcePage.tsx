import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { gql, type ResultOf } from '../../client/gql';
import { useQuery } from '../client/request';
import { ImpactTab } from '../impact/ImpactTab';
import { LineageTab } from '../lineage/LineageTab';
import { Loaded } from '../parts/Loaded';
import { address, useParams } from '../shell/address';
import { DetailsTab } from './DetailsTab';
import { HEADLINE, ResourceHeader } from './ResourceHeader';
import './resource.css';

const RESOURCE = gql(
  `query Resource($uri: String!, $asOf: DateTime) {
    resource(uri: $uri, asOf: $asOf) {
      ...Headline
      upstream(first: 0) { totalCount }
      downstream(first: 0) { totalCount }
      upstreamFields(first: 0) { totalCount }
      downstreamFields(first: 0) { totalCount }
    }
  }`,
  HEADLINE,
);

const DIRECTIONS = ['upstream', 'downstream', 'upstreamFields', 'downstreamFields'] as const;
const TABS = { lineage: 'Lineage', details: 'Details', impact: 'Impact' };

type Resource = NonNullable<ResultOf<typeof RESOURCE>['resource']>;

export function ResourcePage(): ReactNode {
  const { uri = '', asOf } = useParams();
  const now = useQuery(RESOURCE, { uri });
  // A resource that has been retired can be found only as of an earlier time.
  const gone = asOf && now.data?.resource === null;
  const then = useQuery(RESOURCE, gone ? { uri, asOf } : null);
  return (
    <Loaded answer={gone ? then : now}>
      {({ resource }) =>
        resource ? <Tabs key={resource.uri} resource={resource} /> : <NotFound uri={uri} />
      }
    </Loaded>
  );
}

function Tabs({ resource }: { resource: Resource }): ReactNode {
  const params = useParams();
  const hasLineage = DIRECTIONS.some((direction) => resource[direction].totalCount > 0);
  const asked = Object.keys(TABS).find((name) => name === params.tab);
  const tab = asked ?? (hasLineage ? 'lineage' : 'details');
  return (
    <>
      <ResourceHeader resource={resource}>
        <nav aria-label="Views" className="tabs">
          {Object.entries(TABS).map(([name, title]) => (
            <Link
              key={name}
              href={address('/resource', { ...params, tab: name })}
              aria-current={name === tab}
            >
              {title}
            </Link>
          ))}
        </nav>
      </ResourceHeader>
      {tab === 'lineage' && <LineageTab resource={resource} />}
      {tab === 'details' && (
        <DetailsTab uri={resource.uri} asOf={resource.retiredAt ? params.asOf : undefined} />
      )}
      {tab === 'impact' && <ImpactTab uri={resource.uri} />}
    </>
  );
}

function NotFound({ uri }: { uri: string }): ReactNode {
  return (
    <div className="notice">
      <h1>No such resource</h1>
      <pre>{uri}</pre>
      <p>
        No source observes it or refers to it. <Link href="/">Search</Link> for it by name.
      </p>
    </div>
  );
}
