import type { Command } from 'commander';
import type { Problem } from '../model/records';
import { type Client, type ClientOptions, withClientOptions } from './Client';
import { EXIT } from './exitCodes';
import { print, printError, printJson } from './output';

export interface RunOptions extends ClientOptions {
  force?: boolean;
  dryRun?: boolean;
}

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

const PROBLEMS_SHOWN = 20;

/** Adds the flags of a command that makes a run. */
export function withRunOptions(command: Command): Command {
  return withClientOptions(command)
    .option('--force', 'land a snapshot even if it is empty or retires most of its source')
    .option('--dry-run', 'report what would change, and change nothing');
}

/** Prints a run's report and sets the exit code. `locate` may reword a problem to say where it is. */
export async function reportRun(
  client: Client,
  runId: string,
  options: RunOptions,
  locate = (problem: Problem): Problem => problem,
): Promise<void> {
  const { run } = await client.graphql<{ run: RunReport }>(
    `query ($id: ID!) {
      run(id: $id) {
        id source { name } status dryRun startedAt finishedAt
        received created updated unchanged removed invalid unknownTypes error
        problems(first: 10000) { totalCount nodes { severity code message index line uri } }
      }
    }`,
    { id: runId },
  );
  run.problems.nodes = run.problems.nodes.map(locate);
  if (options.json) printJson(run);
  else printReport(run);
  if (run.status === 'FAILED') process.exitCode = EXIT.failure;
  else if (run.invalid > 0) process.exitCode = EXIT.skippedRecords;
}

function printReport(run: RunReport): void {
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
  const title = `${run.dryRun ? 'Dry run' : 'Run'} ${run.id} of ${run.source.name}`;
  if (run.error) printError(`${title} failed. ${run.error}`);
  if (run.error && !run.dryRun) return;
  const counts = (['created', 'updated', 'unchanged', 'removed', 'invalid'] as const).map(
    (name) => `${run[name].toLocaleString('en')} ${name}`,
  );
  print(`${title}: ${counts.join(', ')}.`);
}
