import type { SqlClause } from '../../model/records';

/** Of a history as JSON, be it one event's or a job's. */
export const MAX_HISTORY_CHARACTERS = 100_000_000;

/**
 * What is kept of one job's events. A single event is a history too, and histories merge in any
 * order. It is stored as JSON, so it may gain fields but not change them. Times are in milliseconds.
 */
export interface JobHistory {
  /** Absent from the history of a dataset's own events. */
  job?: Name;
  facets: Facet[];
  /** Newest first. */
  runs: Run[];
  /** The distinct flows of all the runs. */
  columnFlows?: ColumnFlow[];
}

export interface Name {
  namespace: string;
  name: string;
}

export interface Run {
  id: string;
  /** The time of its earliest event. */
  startedAt: number;
  completed: boolean;
  inputs: Mention[];
  outputs: Mention[];
  /** Which of the history's flows it has, as `toSpans` packs their places. */
  flowSpans?: number[];
  /** Its flows before it is merged, and as the first release stored them. */
  columnFlows?: ColumnFlow[];
  /** Set once some of its flows have been dropped to bound the history. */
  lostFlows?: boolean;
}

export interface Mention extends Name {
  at: number;
}

export interface ColumnFlow {
  input: Name;
  inputColumn: string;
  output: Name;
  /** Absent where the input shapes the output's rows, as a filter does. */
  outputColumn?: string;
  clause?: SqlClause;
}

/** The newest value of one facet. */
export interface Facet {
  /** Absent from a facet of the job. */
  dataset?: Name;
  name: keyof FacetValues;
  at: number;
  /** Null once the producer has deleted it. */
  value: FacetValues[keyof FacetValues] | null;
}

export interface FacetValues {
  documentation: string;
  ownership: string[];
  sql: string;
  parent: Name;
  schema: { name: string; type?: string | null; description?: string | null }[];
  /** The tables that a dataset is also known as. */
  symlinks: Name[];
}

export function keyOf({ namespace, name }: Name): string {
  return JSON.stringify([namespace, name]);
}

/**
 * Returns the runs that make a job's lineage: the newest completed one that names a dataset, and any
 * newer ones. `runs` is newest first.
 */
export function currentRuns(runs: Run[]): Run[] {
  const withDatasets = runs.filter((run) => run.inputs.length + run.outputs.length > 0);
  const lastCompleted = withDatasets.findIndex((run) => run.completed);
  return lastCompleted < 0 ? withDatasets : withDatasets.slice(0, lastCompleted + 1);
}
