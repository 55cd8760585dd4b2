import { ReactFlowProvider } from '@xyflow/react';
import { X } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Link } from 'wouter';
import { Choice } from '../parts/Choice';
import { Failure, Loaded } from '../parts/Loaded';
import { ResourceLink } from '../parts/ResourceLink';
import { address, changeParams, useParams } from '../shell/address';
import { ActionsContext } from './ActionsContext';
import { Canvas } from './Canvas';
import { composePicture } from './composePicture';
import type { Picture, Side } from './Picture';
import { type Start, useExploration } from './useExploration';
import { type Trace, useTrace } from './useTrace';

/** One exploration: it starts anew, under another key, when its start changes. */
export function LineageView({ root, depth, asOf, column }: Start & { column?: string }): ReactNode {
  const { firstView, opened, actions, error, busy } = useExploration({ root, depth, asOf });
  const { answer, trace } = useTrace(column, asOf);
  const graphs = firstView.data;
  const [pathOnly, setPathOnly] = useState(false);
  const picture = useMemo(() => {
    if (!graphs?.length) return null;
    const whole = composePicture({ root, depth }, graphs, opened, trace);
    return trace && pathOnly ? keepPath(whole) : whole;
  }, [root, depth, graphs, opened, trace, pathOnly]);
  const hasColumns = graphs?.some(({ nodes }) => nodes.some(({ fields }) => fields.totalCount));
  const failure = error ?? answer.error;
  return (
    <>
      <div className="trace-bar row">
        {failure && <Failure error={failure} />}
        {trace && <TraceBar trace={trace} pathOnly={pathOnly} onPathOnly={setPathOnly} />}
        {!column && hasColumns && (
          <span className="faint">Open a table to its columns, and pick one to trace it.</span>
        )}
        {column && answer.data?.lineageGraph === null && (
          <span className="muted">There is no such column at this time.</span>
        )}
      </div>
      <div className="canvas" aria-busy={busy || answer.isLoading}>
        <Loaded answer={firstView}>
          {() =>
            picture ? (
              <ActionsContext.Provider value={actions}>
                <ReactFlowProvider>
                  <Canvas picture={picture} root={root} />
                </ReactFlowProvider>
              </ActionsContext.Provider>
            ) : (
              <p className="notice">Headwater did not know of this resource at that time.</p>
            )
          }
        </Loaded>
      </div>
    </>
  );
}

interface TraceBarProps {
  trace: Trace;
  pathOnly: boolean;
  onPathOnly(pathOnly: boolean): void;
}

function TraceBar({ trace, pathOnly, onPathOnly }: TraceBarProps): ReactNode {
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

const NO_BUTTON: Side = { drawn: 0, hidden: 0, open: false };

/** The traced path alone. Its cards do not expand, since what they would add is off the path. */
function keepPath({ boxes, arrows }: Picture): Picture {
  return {
    boxes: boxes
      .filter((box) => !box.dimmed)
      .map((box) => ({ ...box, sides: { upstream: NO_BUTTON, downstream: NO_BUTTON } })),
    arrows: arrows.filter((arrow) => !arrow.dimmed),
  };
}
