import stringify from 'safe-stable-stringify';
import { compareText, groupBy } from '../../util/lists';
import { MAX_DATASETS } from './eventSchemas';
import { FlowTable, fromSpans, toSpans } from './FlowTable';
import { currentRuns, type JobHistory, keyOf, type Mention, type Run } from './JobHistory';

/** Kept whatever they say, so that their late events still find them. */
const RECENT_RUNS = 20;
/** A job that never completes would otherwise gather runs for ever. */
const UNFINISHED_RUNS = 100;
/** Of the column flows that only runs which no longer count have. */
const SPARE_FLOWS = 20_000;

/** Joins histories of one job. Neither their order nor a repeat matters, and the size is bounded. */
export function mergeHistories(histories: JobHistory[]): JobHistory {
  const allRuns = histories.flatMap((history) => history.runs);
  const parts = groupBy(allRuns, ({ id }) => id);
  const merged = [...parts.values()]
    .map(mergeRun)
    .sort((a, b) => b.startedAt - a.startedAt || compareText(b.id, a.id));
  const { runs, columnFlows } = addFlows(prune(merged), parts, new FlowTable(histories));
  const named = new Set(runs.flatMap((run) => [...run.inputs, ...run.outputs]).map(keyOf));
  const facets = histories
    .flatMap((history) => history.facets)
    .filter(({ dataset }) => !dataset || named.has(keyOf(dataset)));
  return {
    // Spellings of a name that differ only in case are one job.
    job: distinct(histories.flatMap((history) => history.job ?? []))[0],
    facets: newest(facets, ({ dataset, name }) => `${dataset && keyOf(dataset)} ${name}`),
    runs,
    columnFlows,
  };
}

function mergeRun(parts: Run[]): Run {
  const latest = (mentions: Mention[]): Mention[] => newest(mentions, keyOf).slice(0, MAX_DATASETS);
  return {
    id: parts[0].id,
    startedAt: Math.min(...parts.map((part) => part.startedAt)),
    completed: parts.some((part) => part.completed),
    inputs: latest(parts.flatMap((part) => part.inputs)),
    outputs: latest(parts.flatMap((part) => part.outputs)),
    lostFlows: parts.some((part) => part.lostFlows) || undefined,
  };
}

function prune(runs: Run[]): Run[] {
  const current = currentRuns(runs).filter((run, age) => age < UNFINISHED_RUNS || run.completed);
  return runs.filter((run, age) => age < RECENT_RUNS || current.includes(run));
}

/**
 * Gives merged runs the column flows of their parts. The runs that count keep them all. The others
 * keep theirs in case a late event makes them count again, but a job whose flows differ in every run
 * cannot keep twenty sets. So a run that would pass the bound keeps only what is there anyway, and
 * is marked.
 */
function addFlows(
  runs: Run[],
  parts: Map<string, Run[]>,
  table: FlowTable,
): Pick<JobHistory, 'runs' | 'columnFlows'> {
  const outputKeys = table.flows.map(({ output }) => keyOf(output));
  const current = new Set(currentRuns(runs));
  const kept = new Set<number>();
  let room = SPARE_FLOWS;
  // The runs that count are newer than any other that has flows, and so come first.
  const chosen = runs.map((run) => {
    const written = new Set(run.outputs.map(keyOf));
    const ids = table.idsOf(parts.get(run.id)!).filter((id) => written.has(outputKeys[id]));
    const spare = current.has(run) ? 0 : ids.filter((id) => !kept.has(id)).length;
    if (spare > room) {
      return { ...run, lostFlows: true, flowSpans: toSpans(ids.filter((id) => kept.has(id))) };
    }
    room -= spare;
    for (const id of ids) kept.add(id);
    return { ...run, flowSpans: toSpans(ids) };
  });

  const keptIds = [...kept].sort((a, b) => a - b);
  const places = new Map(keptIds.map((id, place) => [id, place]));
  const renumber = (spans: number[]): number[] =>
    toSpans(fromSpans(spans).map((id) => places.get(id)!));
  return {
    runs: chosen.map((run) => ({ ...run, flowSpans: renumber(run.flowSpans) })),
    columnFlows: keptIds.map((id) => table.flows[id]),
  };
}

/** The newest item for each key, newest first. Content settles a tie, as arrival must not. */
function newest<Item extends { at: number }>(items: Item[], key: (item: Item) => string): Item[] {
  const seen = new Set<string>();
  return distinct(items)
    .sort((a, b) => b.at - a.at)
    .filter((item) => !seen.has(key(item)) && seen.add(key(item)));
}

/** In the order of their content. */
function distinct<Item extends object>(items: Item[]): Item[] {
  const byContent = new Map(items.map((item) => [stringify(item) ?? '', item]));
  return [...byContent].sort(([a], [b]) => compareText(a, b)).map(([, item]) => item);
}
