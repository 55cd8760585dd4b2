import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Summary } from '../client/Summary';
import { useVocabulary } from '../client/Vocabulary';
import { address } from '../shell/address';
import { ResourceIcon } from './ResourceIcon';

interface Props {
  resource: Summary;
  asOf?: string;
}

export function ResourceLink({ resource, asOf }: Props): ReactNode {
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
