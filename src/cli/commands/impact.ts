import type { Command } from 'commander';
import { type Impact, loadImpact } from '../../client/impact';
import { Client } from '../Client';
import { type ClientOptions, parseCount, withClientOptions } from '../options';
import { alignColumns, print, printJson, withProgress } from '../output';

interface ImpactOptions extends ClientOptions {
  days: number;
  eql?: string;
}

export function addImpact(program: Command): void {
  const command = program
    .command('impact')
    .description('list what a change to some resources affects, and whom to warn')
    .argument('<uri...>', 'what changes')
    .option('--eql <filter>', 'list only the affected resources that match')
    .option('--days <number>', 'how far back to look for users', parseCount, 30);
  withClientOptions(command).action(async (uris: string[], options: ImpactOptions) => {
    const impact = await withProgress(
      () => 'Tracing the impact',
      () => loadImpact(new Client(options, { printWarnings: true }), uris, options),
    );
    if (options.json) printJson(impact);
    else printImpact(impact, options.days);
  });
}

function printImpact({ affected, users, owners }: Impact, days: number): void {
  printSection(
    'Affected',
    affected.map((it) => [it.extent.toLowerCase(), it.type, `${it.uri}  (via ${it.path.at(-2)})`]),
  );
  printSection(
    `\nUsers in the last ${days} days`,
    users.map((it) => [it.name, `${it.count}×`, `last on ${it.lastUsedAt.slice(0, 10)}`]),
  );
  printSection(
    '\nOwners',
    owners.map((owner) => [owner]),
  );
}

function printSection(title: string, rows: string[][]): void {
  print(`${title}: ${rows.length.toLocaleString('en')}`);
  for (const line of alignColumns(rows)) print(line);
}
