import type { Problem } from '../model/records';
import type { Client } from './Client';
import { EXIT } from './exitCodes';
import { verdictAsMarkdown, verdictAsText } from './gate/describeVerdict';
import { judgeRun, type Verdict } from './gate/judgeRun';
import type { RunOptions } from './options/withRunOptions';
import { print, printError, printJson, withProgress } from './output';

export interface RunReport {
  id: string;
  source: { name: string };
  status: string;
  dryRun: boolean;
  received: number;
  created: number;
  updated: number;
  unchanged: number;
  removed: number;
  invalid: number;
  error: string | null;
  problems: { totalCount: number; nodes: Problem[] };
}

interface Places {
  /** Whether the server stores the files and lines of problems. */
  placed: boolean;
  /** Where it does not: rewords a problem to say where it is. */
  locate?(problem: Problem): Problem;
}

const PROBLEMS_SHOWN = 20;

/** Prints a run's report and sets the exit code. */
export async function reportRun(
  client: Client,
  runId: string,
  options: RunOptions,
  { placed, locate }: Places,
): Promise<void> {
  const { run } = await client.graphql<{ run: RunReport }>(
    `query ($id: ID!) {
      run(id: $id) {
        id source { name } status dryRun startedAt finishedAt
        received created updated unchanged removed invalid unknownTypes error
        problems(first: 10000) { totalCount nodes { severity code message index ${placed ? 'file' : ''} line uri } }
      }
    }`,
    { id: runId },
  );
  if (!placed && locate) run.problems.nodes = run.problems.nodes.map(locate);
  const gate = await judge(client, runId, options);

  if (options.json || options.format === 'json') printJson({ ...run, gate });
  else {
    printProblems(run);
    for (const line of describe(run, gate, options)) print(line);
  }
  if (run.status === 'FAILED' || gate?.passed === false) process.exitCode = EXIT.failure;
  else if (run.invalid > 0) process.exitCode = EXIT.skippedRecords;
}

function judge(
  client: Client,
  runId: string,
  { failOnImpact }: RunOptions,
): Promise<Verdict> | undefined {
  if (failOnImpact === undefined) return undefined;
  const filter = failOnImpact === true ? undefined : failOnImpact.trim() || undefined;
  return withProgress(
    () => 'Tracing the impact',
    () => judgeRun(client, runId, filter),
  );
}

function printProblems(run: RunReport): void {
  const { totalCount, nodes } = run.problems;
  const errorsFirst = nodes.toSorted((a, b) => a.severity.localeCompare(b.severity));
  for (const { severity, message, uri } of errorsFirst.slice(0, PROBLEMS_SHOWN)) {
    printError(`${severity.toLowerCase()}: ${message}${uri ? ` [${uri}]` : ''}`);
  }
  if (totalCount > PROBLEMS_SHOWN) {
    printError(
      `… and ${totalCount - PROBLEMS_SHOWN} more. Use --json, or query run(id: ${run.id}).`,
    );
  }
  if (run.error) printError(`${titleOf(run)} failed. ${run.error}`);
}

function describe(run: RunReport, gate: Verdict | undefined, { format }: RunOptions): string[] {
  if (run.error && !run.dryRun) return [];
  const counts = (['created', 'updated', 'unchanged', 'removed', 'invalid'] as const).map(
    (name) => `${run[name].toLocaleString('en')} ${name}`,
  );
  const summary = `${titleOf(run)}: ${counts.join(', ')}.`;
  if (!gate) return [summary];
  if (format !== 'markdown') return [summary, '', ...verdictAsText(gate)];
  return verdictAsMarkdown(gate, run.error ? [summary, run.error] : [summary]);
}

function titleOf({ dryRun, id, source }: RunReport): string {
  return `${dryRun ? 'Dry run' : 'Run'} ${id} of ${source.name}`;
}
