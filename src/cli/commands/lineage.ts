import { type Command, InvalidArgumentError, Option } from 'commander';
import { type Direction, toGraph, traceLineage } from '../../client/lineage';
import { parseTime } from '../../model/parse';
import { Client } from '../Client';
import { type ClientOptions, parseCount, withClientOptions } from '../options';
import { print, printError, printJson, withProgress } from '../output';
import { drawDiagram, drawTree } from '../printTree';

const DIRECTIONS: Direction[] = ['upstream', 'downstream'];
const FORMATS = ['tree', 'mermaid', 'dot', 'json'] as const;

interface LineageOptions extends ClientOptions {
  direction: Direction | 'both';
  depth?: number;
  fields?: boolean;
  asOf?: Date;
  format: (typeof FORMATS)[number];
}

export function addLineage(program: Command): void {
  const direction = new Option('--direction <way>', 'which way to follow it');
  const format = new Option('--format <format>', 'how to print it').conflicts('json');
  const command = program
    .command('lineage')
    .description('show what feeds a resource and what it feeds')
    .argument('<uri>', 'the resource')
    .addOption(direction.choices([...DIRECTIONS, 'both']).default('both'))
    .option('--depth <hops>', 'how far to follow it (default: all the way)', parseDepth)
    .option('--fields', 'follow field-level lineage, from the resource and its columns')
    .option('--as-of <time>', 'as it was then, such as 2026-03-01T09:30Z', parseMoment)
    .addOption(format.choices(FORMATS).default('tree'));
  withClientOptions(command).action(showLineage);
}

async function showLineage(uri: string, options: LineageOptions): Promise<void> {
  const { direction, depth = Infinity, fields, asOf, format } = options;
  const directions = direction === 'both' ? DIRECTIONS : [direction];
  const lineages = await withProgress(
    () => 'Tracing the lineage',
    () =>
      traceLineage(new Client(options, { printWarnings: true }), uri, {
        directions,
        depth,
        fields,
        asOf,
      }),
  );
  if (!fields && lineages[0].starts[0].type === 'column') {
    printError('This is a column. To see what it is computed from and used by, add --fields.');
  }
  if (options.json || format === 'json') return printJson(toGraph(lineages));
  const drawings =
    format === 'tree' ? lineages.map(drawTree) : [drawDiagram(toGraph(lineages), format)];
  for (const [index, lines] of drawings.entries()) {
    if (index > 0) print('');
    for (const line of lines) print(line);
  }
}

/** As in the API, -1 is all the way. */
function parseDepth(text: string): number {
  return text === '-1' ? Infinity : parseCount(text);
}

function parseMoment(text: string): Date {
  const time = parseTime(text);
  if (time) return time;
  throw new InvalidArgumentError('Expected a time such as 2026-03-01 or 2026-03-01T09:30Z.');
}
