import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { gql, type ResultOf } from '../../client/gql';
import { SUMMARY } from '../client/Summary';
import { ResourceLink, Uri } from '../parts/ResourceLink';
import { Section } from '../parts/Section';
import { Time } from '../parts/Time';
import { address } from '../shell/address';

export const FACTS = gql(
  `fragment Facts on Resource {
    uri properties owners firstObserved lastObserved sources { name } definers { ...Summary }
  }`,
  SUMMARY,
);

type Facts = ResultOf<typeof FACTS>;

export function FactList({ facts }: { facts: Facts }): ReactNode {
  const { uri, properties, owners, firstObserved, lastObserved, sources, definers } = facts;
  return (
    <Section title="About">
      <dl>
        <Fact name="URI" values={[<Uri uri={uri} />]} />
        <Fact name="Owners" values={owners} />
        <Fact
          name="Defined by"
          values={definers.map((it) => (
            <ResourceLink resource={it} />
          ))}
        />
        <Fact
          name="Sources"
          values={sources.map(({ name }) => (
            <Link href={address('/sources', { source: name })}>{name}</Link>
          ))}
        />
        <Fact name="First seen" values={firstObserved ? [<Time at={firstObserved} />] : []} />
        <Fact name="Last seen" values={lastObserved ? [<Time at={lastObserved} />] : []} />
      </dl>
      <details>
        <summary>All properties</summary>
        <pre tabIndex={0}>{JSON.stringify(properties, null, 2)}</pre>
      </details>
    </Section>
  );
}

function Fact({ name, values }: { name: string; values: ReactNode[] }): ReactNode {
  return (
    <>
      <dt>{name}</dt>
      {values.map((value, index) => (
        <dd key={index}>{value}</dd>
      ))}
      {!values.length && <dd className="faint">None</dd>}
    </>
  );
}
