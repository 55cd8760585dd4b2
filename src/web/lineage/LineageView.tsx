import { ReactFlowProvider } from '@xyflow/react';
import { type ReactNode, useMemo, useState } from 'react';
import { Failure } from '../parts/Failure';
import { Loaded } from '../parts/Loaded';
import { ActionsContext } from './ActionsContext';
import { Canvas } from './Canvas';
import { composePicture } from './composePicture';
import { keepPath } from './keepPath';
import { TraceBar } from './TraceBar';
import { type Start, useExploration } from './useExploration';
import { useTrace } from './useTrace';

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
