import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Summary } from '../client/Summary';
import { useVocabulary } from '../client/Vocabulary';
import { address } from '../shell/address';
import { ResourceIcon } from './ResourceIcon';

interface ResourceLinkProps {
  resource: Summary;
  asOf?: string;
}

export function ResourceLink({ resource, asOf }: ResourceLinkProps): ReactNode {
  const { uri, name, type, parent, observed } = resource;
  const isField = useVocabulary().isField(type);
  return (
    <Link href={address('/resource', { uri, asOf })} title={uri} className="resource-link">
      <ResourceIcon {...resource} />
      <span>
        {isField && parent && <span className="muted">{parent.name}.</span>}
        {name} {!observed && !asOf && <span className="badge placeholder">placeholder</span>}
      </span>
    </Link>
  );
}

export function TypeName({ type }: { type: string }): ReactNode {
  return <span className="muted nowrap">{useVocabulary().label(type)}</span>;
}

/** Wraps after its dots. */
export function Uri({ uri }: { uri: string }): ReactNode {
  return (
    <code>
      {uri.split(/(?<=\.)/).map((part, index) => (
        <Fragment key={index}>
          {part}
          <wbr />
        </Fragment>
      ))}
    </code>
  );
}
