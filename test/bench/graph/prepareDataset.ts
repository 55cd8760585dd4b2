import { findAnswers } from './findAnswers';
import { generateGraph } from './generateGraph';
import { writeFiles } from './writeFiles';

export type Dataset = Awaited<ReturnType<typeof prepareDataset>>;

/** The graph itself is let go, so that the client's garbage collection stays out of the figures. */
export async function prepareDataset(scale: number) {
  console.error(`Making the graph at scale ${scale}`);
  const graph = generateGraph(scale);
  return { scale, answers: findAnswers(graph), files: await writeFiles(graph) };
}
