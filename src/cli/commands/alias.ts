import type { Command } from 'commander';
import { Client } from '../Client';
import { type ClientOptions, withClientOptions } from '../options/withClientOptions';
import { print, printJson } from '../output';

interface Alias {
  from: string;
  to: string;
}

export function addAlias(program: Command): void {
  const alias = program.command('alias').description('join platforms that tools name differently');
  withClientOptions(alias.command('set <from> <to>'))
    .description('rewrite URIs that start with FROM to start with TO, in every later upload')
    .action((from: string, to: string, options: ClientOptions) => {
      const set = 'result: setAlias(from: $from, to: $to) { from to }';
      return ask(options, `mutation ($from: String!, $to: String!) { ${set} }`, { from, to });
    });
  withClientOptions(alias.command('list'))
    .description('list the aliases')
    .action((options: ClientOptions) => ask(options, '{ result: aliases { from to } }'));
  withClientOptions(alias.command('remove <from>'))
    .description('stop rewriting URIs that start with FROM')
    .action((from: string, options: ClientOptions) => {
      const remove = 'result: removeAlias(from: $from) { from to }';
      return ask(options, `mutation ($from: String!) { ${remove} }`, { from }, 'Removed ');
    });
}

async function ask(
  options: ClientOptions,
  query: string,
  variables?: object,
  prefix = '',
): Promise<void> {
  const client = new Client(options);
  const { result } = await client.graphql<{ result: Alias | Alias[] }>(query, variables);
  if (options.json) return printJson(result);
  for (const { from, to } of [result].flat()) print(`${prefix}${from} -> ${to}`);
}
