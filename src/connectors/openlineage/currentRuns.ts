import type { Run } from './JobHistory';

/** Of runs in order, newest first: the newest completed one that names a dataset, and newer ones. */
export function currentRuns(runs: Run[]): Run[] {
  const telling = runs.filter((run) => run.inputs.length + run.outputs.length > 0);
  const lastCompleted = telling.findIndex((run) => run.completed);
  return lastCompleted < 0 ? telling : telling.slice(0, lastCompleted + 1);
}
