import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Summary } from '../client/Summary';
import { ResourceLink } from '../parts/ResourceLink';
import { Section } from '../parts/Section';
import { Time } from '../parts/Time';
import { Uri } from '../parts/Uri';
import { address } from '../shell/address';

export interface Facts {
  uri: string;
  properties: { native_owners?: unknown; meta?: { owner?: unknown } };
  firstObserved: string | null;
  lastObserved: string | null;
  sources: { name: string }[];
  definers: Summary[];
}

export function FactList({ facts }: { facts: Facts }): ReactNode {
  const { uri, properties, firstObserved, lastObserved, sources, definers } = facts;
  return (
    <Section title="About">
      <dl>
        <Fact name="URI" values={[<Uri uri={uri} />]} />
        <Fact name="Owners" values={ownersIn(properties)} />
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

/** Either property may be one owner or a list, and an owner an object with an email or a name. */
function ownersIn({ native_owners, meta }: Facts['properties']): string[] {
  const entries = [native_owners, meta?.owner].flat() as ({
    email?: string;
    name?: string;
  } | null)[];
  const owners: unknown[] = entries.map((entry) => entry?.email ?? entry?.name ?? entry);
  return [...new Set(owners.filter((owner) => typeof owner === 'string').filter(Boolean))];
}
