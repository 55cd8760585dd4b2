import type { Response } from 'express';
import type { GraphReader } from '../../graph/GraphReader';
import { listProblems } from '../../graph/runs/listProblems';
import { findRun } from '../../graph/runs/runs';
import { loadSources } from '../../graph/runs/sources';

export async function answerReport(
  response: Response,
  graph: GraphReader,
  runId: number,
): Promise<void> {
  const run = (await findRun(graph, runId))!;
  const [source] = await loadSources(graph, [run.sourceId]);
  const problems = await listProblems(graph, runId, { first: 100 });
  const totalCount = await problems.totalCount();
  graph.session.close();
  const { status, dryRun, startedAt, finishedAt, unknownTypes, error } = run;
  const { received, created, updated, unchanged, removed, invalid } = run;
  response.status(status === 'FAILED' ? 422 : 200).json({
    ...{ id: String(runId), source: { name: source.name }, status, dryRun, startedAt, finishedAt },
    ...{ received, created, updated, unchanged, removed, invalid, unknownTypes, error },
    problems: { totalCount, nodes: problems.nodes.map((it) => ({ ...it, key: undefined })) },
  });
}
