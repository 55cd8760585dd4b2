import type { Problem } from '../../model/records';

export type Warning = Pick<Problem, 'code' | 'message' | 'uri'>;

/** What the store needs of the OpenLineage connector. A history is JSON that only it can read. */
export interface EventConnector {
  /** Throws a UserError for a value that is no event. */
  read(value: unknown): JobEvent;
  /**
   * Joins histories of one job, whatever their order and repeats, away from the event loop. Throws
   * a UserError if the histories are the cause of a failure, and any other error if they are not.
   */
  merge(histories: string[]): Promise<MergedJob>;
}

export interface JobEvent {
  /** Each job has a scope of its own. */
  scope: string;
  history: string;
  warnings: Warning[];
}

export interface MergedJob {
  history: string;
  /** All that the job claims, as the JSON of each observation. */
  records: string[];
  warnings: Warning[];
}
