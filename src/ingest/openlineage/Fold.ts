import type { Observation, Problem } from '../../model/records';

type Warning = Pick<Problem, 'code' | 'message' | 'uri'>;

/** What the store needs of the OpenLineage connector. A history is JSON that only it can read. */
export interface Fold<History = unknown> {
  /** Throws a UserError for a value that is no event. */
  read(value: unknown): JobEvent<History>;
  /** Must not depend on the order of the histories, nor on repeats. */
  merge(histories: History[]): History;
  observe(history: History): { records: Observation[]; warnings: Warning[] };
}

export interface JobEvent<History = unknown> {
  /** Each job has a scope of its own. */
  scope: string;
  history: History;
  warnings: Warning[];
}
