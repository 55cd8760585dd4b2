import type { Command } from 'commander';
import { alignColumns } from '../alignColumns';
import { Client } from '../Client';
import { parseCount } from '../options/parseCount';
import { type ClientOptions, withClientOptions } from '../options/withClientOptions';
import { print, printJson, withProgress } from '../output';
import { everyPage, type Page, PAGE_INFO } from '../queries/everyPage';
import { type Effect, loadEffects } from '../queries/loadEffects';
import { requireResources } from '../queries/requireResources';

interface ImpactOptions extends ClientOptions {
  days: number;
  eql?: string;
}

interface Impact {
  affected: Effect[];
  users: { uri: string; name: string; count: number; lastUsedAt: string }[];
  owners: string[];
}

interface People {
  owners: string[];
  users: Page<{ node: { uri: string; name: string }; count: number; lastUsedAt: string }>;
}

const PEOPLE = `query ($uris: [String!]!, $days: Int, $after: String) {
  impact(uris: $uris, days: $days) {
    owners
    users(first: 5000, after: $after) { items: edges { count lastUsedAt node { uri name } } ${PAGE_INFO} }
  }
}`;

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
      () => loadImpact(uris, options),
    );
    if (options.json) printJson(impact);
    else printImpact(impact, options.days);
  });
}

async function loadImpact(uris: string[], options: ImpactOptions): Promise<Impact> {
  const client = new Client(options, { printWarnings: true });
  await requireResources(client, uris, 'uri');
  const affected = await loadEffects(client, uris, options.eql);
  let owners: string[] = [];
  const uses = await everyPage(async (after) => {
    const variables = { uris, days: options.days, after };
    const { impact } = await client.graphql<{ impact: People }>(PEOPLE, variables);
    owners = impact.owners;
    return impact.users;
  });
  return { affected, users: uses.map(({ node, ...use }) => ({ ...node, ...use })), owners };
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
