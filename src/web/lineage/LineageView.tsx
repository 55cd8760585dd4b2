import { ReactFlowProvider } from '@xyflow/react';
import { type ReactNode, useMemo } from 'react';
import { Failure } from '../parts/Failure';
import { Loaded } from '../parts/Loaded';
import { ActionsContext } from './ActionsContext';
import { Canvas } from './Canvas';
import { composePicture } from './composePicture';
import { TraceBar } from './TraceBar';
import { type Start, useExploration } from './useExploration';
import { useTrace } from './useTrace';

/** One exploration: it starts anew, under another key, when its start changes. */
export function LineageView({ root, depth, asOf, column }: Start & { column?: string }): ReactNode {
  const { firstView, opened, actions, error, busy } = useExploration({ root, depth, asOf });
  const { answer, trace } = useTrace(column, asOf);
  const graphs = firstView.data;
  const picture = useMemo(
    () => graphs?.length && composePicture({ root, depth }, graphs, opened, trace),
    [root, depth, graphs, opened, trace],
  );
  const failure = error ?? answer.error;
  return (
    <>
      <div className="trace-bar row">
        {failure && <Failure error={failure} />}
        {trace && <TraceBar trace={trace} />}
        {!column && (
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
