import { GraphReader } from '../graph/GraphReader';
import { findRun, type Run } from '../graph/runs/runs';
import type { Context } from './Context';

/** A new view for the rest of the request, since what it has loaded may now be stale. */
export function afterWriting(context: Context): GraphReader {
  return (context.graph = new GraphReader(context.graph.store));
}

export async function reportOf(context: Context, runId: number): Promise<Run> {
  return (await findRun(afterWriting(context), runId))!;
}
