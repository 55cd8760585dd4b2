import { type Command, Option } from 'commander';
import { type ClientOptions, withClientOptions } from './commonOptions';

export interface RunOptions extends ClientOptions {
  force?: boolean;
  dryRun?: boolean;
  /** True, or a filter in EQL. */
  failOnImpact?: true | string;
  format?: 'text' | 'json' | 'markdown';
}

/** Adds the flags of a command that makes a run. */
export function withRunOptions(command: Command): Command {
  const format = new Option('--format <format>', 'of the report (default: text)').conflicts('json');
  return withClientOptions(command)
    .option('--force', 'land a snapshot even if it is empty or retires most of its source')
    .option('--dry-run', 'report what would change, and change nothing')
    .option(
      '--fail-on-impact [eql]',
      'with --dry-run: fail if it would break something that matches',
    )
    .addOption(format.choices(['text', 'json', 'markdown']))
    .hook('preAction', checkGateOptions);
}

function checkGateOptions(command: Command): void {
  const { dryRun, failOnImpact, format } = command.opts<RunOptions>();
  if (failOnImpact !== undefined && !dryRun) {
    command.error('error: --fail-on-impact needs --dry-run, since it judges a change beforehand');
  }
  if (failOnImpact === undefined && format === 'markdown') {
    command.error('error: --format markdown needs --fail-on-impact');
  }
}
