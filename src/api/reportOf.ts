import { findRun, type Run } from '../graph/runs/runs';
import type { Context } from './Context';

export async function reportOf({ graph }: Context, runId: number): Promise<Run> {
  return (await findRun(graph, runId))!;
}
