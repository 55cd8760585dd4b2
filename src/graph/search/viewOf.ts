import type { GraphView } from '../../eql/GraphView';
import type { GraphReader } from '../GraphReader';
import { inWindow } from '../listUsage';
import { edgeHolds, resourcesIn } from '../timeframe';

/** A reader's graph, in the terms that EQL compiles against. */
export function viewOf(graph: GraphReader): GraphView {
  return {
    resources: resourcesIn(graph),
    edgeHolds: edgeHolds(graph),
    usageWithin: (days) => inWindow(graph, days),
  };
}
