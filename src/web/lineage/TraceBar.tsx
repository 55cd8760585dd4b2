import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { ResourceLink } from '../parts/ResourceLink';
import { address, changeParams, useParams } from '../shell/address';
import type { Trace } from './useTrace';

export function TraceBar({ trace }: { trace: Trace }): ReactNode {
  const { column, asOf } = useParams();
  const { picked, counts, hidden, showMore } = trace;
  const impact = { uri: picked.card.uri, column: picked.resource.uri, tab: 'impact' };
  return (
    <>
      <ResourceLink resource={picked.resource} asOf={asOf} />
      <span role="status" className="muted">
        {counts.upstream.toLocaleString()} upstream · {counts.downstream.toLocaleString()}{' '}
        downstream
      </span>
      {hidden > 0 && <button onClick={showMore}>{hidden.toLocaleString()} more to draw</button>}
      {!asOf && <Link href={address('/resource', impact)}>Impact of a change</Link>}
      {column && (
        <button
          aria-label="Stop tracing"
          title="Stop tracing"
          onClick={() => changeParams({ column: null })}
        >
          <X />
        </button>
      )}
    </>
  );
}
