import stringify from 'safe-stable-stringify';
import { groupBy } from '../../util/lists';
import { MAX_DATASETS } from './eventSchemas';
import {
  type ColumnFlow,
  currentRuns,
  type JobHistory,
  keyOf,
  type Mention,
  type Run,
} from './JobHistory';

/** Kept whatever they say, so that their late events still find them. */
const RECENT_RUNS = 20;
/** A job that never completes would otherwise gather runs for ever. */
const UNFINISHED_RUNS = 100;
/** Up to this many in a job, every run keeps all of its own. */
const COLUMN_FLOWS = 20_000;

/** Joins histories of one job. Neither their order nor a repeat matters, and the size is bounded. */
export function mergeHistories(histories: JobHistory[]): JobHistory {
  const allRuns = histories.flatMap((history) => history.runs);
  const runs = thinColumnFlows(prune(mergeRuns(allRuns)));
  const named = new Set(runs.flatMap((run) => [...run.inputs, ...run.outputs]).map(keyOf));
  const facets = histories
    .flatMap((history) => history.facets)
    .filter(({ dataset }) => !dataset || named.has(keyOf(dataset)));
  return {
    // Spellings of a name that differ only in case are one job.
    job: distinct(histories.flatMap((history) => history.job ?? []))[0],
    facets: newest(facets, ({ dataset, name }) => `${dataset && keyOf(dataset)} ${name}`),
    runs,
  };
}

function mergeRuns(parts: Run[]): Run[] {
  return [...groupBy(parts, ({ id }) => id).values()]
    .map(mergeRun)
    .sort((a, b) => b.startedAt - a.startedAt || compare(b.id, a.id));
}

function mergeRun(parts: Run[]): Run {
  const latest = (mentions: Mention[]): Mention[] => newest(mentions, keyOf).slice(0, MAX_DATASETS);
  const outputs = latest(parts.flatMap((part) => part.outputs));
  const written = new Set(outputs.map(keyOf));
  const flows = distinct(
    parts.flatMap((part) => part.columnFlows),
    flowKey,
  );
  return {
    id: parts[0].id,
    startedAt: Math.min(...parts.map((part) => part.startedAt)),
    completed: parts.some((part) => part.completed),
    inputs: latest(parts.flatMap((part) => part.inputs)),
    outputs,
    columnFlows: flows.filter((flow) => written.has(keyOf(flow.output))),
  };
}

function prune(runs: Run[]): Run[] {
  const current = currentRuns(runs).filter((run, age) => age < UNFINISHED_RUNS || run.completed);
  return runs.filter((run, age) => age < RECENT_RUNS || current.includes(run));
}

/**
 * A wide job repeats its column lineage in every run, which would make its history up to a hundred
 * times the size of an event. Older runs of such a job keep only the flows that add to its lineage.
 */
function thinColumnFlows(runs: Run[]): Run[] {
  const count = (some: Run[]): number => some.reduce((sum, run) => sum + run.columnFlows.length, 0);
  if (runs.length < 2 || count(runs) <= COLUMN_FLOWS) return runs;
  const current = new Set(currentRuns(runs));
  const seen = new Set<string>();
  const isNew = (flow: ColumnFlow): boolean => seen.size < seen.add(flowKey(flow)).size;
  return runs.map((run, age) => {
    const columnFlows = current.has(run) ? run.columnFlows.filter(isNew) : [];
    return count(runs.slice(0, age + 1)) <= COLUMN_FLOWS ? run : { ...run, columnFlows };
  });
}

/** The newest item for each key, newest first. Content settles a tie, as arrival must not. */
function newest<Item extends { at: number }>(items: Item[], key: (item: Item) => string): Item[] {
  const seen = new Set<string>();
  return distinct(items)
    .sort((a, b) => b.at - a.at)
    .filter((item) => !seen.has(key(item)) && seen.add(key(item)));
}

/** In the order of their content. */
function distinct<Item extends object>(
  items: Item[],
  content = (item: Item): string => stringify(item) ?? '',
): Item[] {
  const byContent = new Map(items.map((item) => [content(item), item]));
  return [...byContent].sort(([a], [b]) => compare(a, b)).map(([, item]) => item);
}

/** Flows are most of a wide job's history, and this is quicker than sorting each one's keys. */
function flowKey({ clause, input, inputColumn, output, outputColumn }: ColumnFlow): string {
  return JSON.stringify([
    clause,
    input.name,
    input.namespace,
    inputColumn,
    output.name,
    output.namespace,
    outputColumn,
  ]);
}

function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
