import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { gql, type ResultOf } from '../../client/gql';
import { useQuery } from '../client/request';
import { Loaded } from '../parts/Loaded';
import { Section } from '../parts/Section';
import { address, useParams } from '../shell/address';
import { useTitle } from '../shell/useTitle';
import { Welcome } from '../shell/Welcome';
import { Runs } from './Runs';

const SOURCES = gql(`query Sources { sources { name priority openProperties retireAfterDays } }`);

type Source = ResultOf<typeof SOURCES>['sources'][number];

export function SourcesPage(): ReactNode {
  const { source } = useParams();
  const answer = useQuery(SOURCES, {});
  useTitle(source ?? 'Sources');
  return (
    <Loaded answer={answer}>
      {({ sources }) => {
        if (!sources.length) return <Welcome />;
        const picked = sources.find(({ name }) => name === source);
        return (
          <div className="page with-side-list">
            <nav aria-label="Sources" className="side-list">
              <Link href="/sources" aria-current={!source}>
                <span>All sources</span>
                <span className="number muted">{sources.length}</span>
              </Link>
              {sources.map(({ name }) => (
                <Link
                  key={name}
                  href={address('/sources', { source: name })}
                  aria-current={name === source}
                >
                  <span>{name}</span>
                </Link>
              ))}
            </nav>
            <Section
              title={source ? `Runs of ${source}` : 'Runs'}
              controls={picked && <span className="muted">{describe(picked)}</span>}
            >
              <Runs source={source} />
            </Section>
          </div>
        );
      }}
    </Loaded>
  );
}

function describe({ priority, openProperties, retireAfterDays }: Source): string {
  const settings = [
    `Priority ${priority}`,
    openProperties && 'may send any property',
    retireAfterDays && `retires what it has not sent for ${retireAfterDays} days`,
  ];
  return settings.filter(Boolean).join(' · ');
}
