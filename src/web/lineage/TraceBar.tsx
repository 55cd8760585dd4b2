import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Choice } from '../parts/Choice';
import { ResourceLink } from '../parts/ResourceLink';
import { address, changeParams, useParams } from '../shell/address';
import type { Trace } from './useTrace';

interface Props {
  trace: Trace;
  pathOnly: boolean;
  onPathOnly(pathOnly: boolean): void;
}

export function TraceBar({ trace, pathOnly, onPathOnly }: Props): ReactNode {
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
      <Choice
        label="Show"
        options={[
          [false, 'In context'],
          [true, 'Path only'],
        ]}
        value={pathOnly}
        onChange={onPathOnly}
      />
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
