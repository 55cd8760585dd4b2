import { type Command, InvalidArgumentError, Option } from 'commander';
import { searchResources } from '../../client/resources';
import { UserError } from '../../model/errors';
import { parseOrder } from '../../model/parseOrder';
import { splitList } from '../../model/splitList';
import { Client } from '../Client';
import { type ClientOptions, withClientOptions } from '../options/commonOptions';
import { type Format, FORMATS, type Row } from '../printRows';

interface Options extends ClientOptions {
  text?: string;
  properties: string[];
  orderBy?: string[];
  limit?: number;
  format: Format;
}

export function addSearch(program: Command): void {
  const format = new Option('--format <format>', 'how to print the result');
  withClientOptions(program.command('search'))
    .description('list every resource that matches a query')
    .argument('[eql]', `such as 'type = "table" and has upstream(tags = "pii")'`)
    .option('--text <words>', 'words in the name, URI or description; the best match comes first')
    .option('--properties <names>', 'what to show', parseNames, ['uri', 'type', 'name'])
    .option('--order-by <names>', 'such as type,meta.rows:desc', parseNames)
    .option('--limit <count>', 'print only the first so many', parseLimit)
    .addOption(format.choices(Object.keys(FORMATS)).default('table').conflicts('json'))
    .action(async (eql: string | undefined, options: Options) => {
      const printRows = FORMATS[options.json ? 'json' : options.format];
      await printRows(options.properties, fetchPages(eql, options)).catch((error) => {
        const plainWords = error.code === 'EQL_SYNTAX' && !/[=~<>()]/.test(eql ?? '');
        throw plainWords ? new UserError(`${error.message} To look for words, use --text.`) : error;
      });
    });
}

function fetchPages(eql: string | undefined, options: Options): AsyncGenerator<Row[]> {
  const client = new Client(options, { printWarnings: true });
  const filter = { eql, search: options.text, orderBy: options.orderBy?.map(parseOrder) };
  return searchResources(client, filter, options.properties, options.limit);
}

function parseNames(text: string): string[] {
  const names = splitList(text);
  if (names.length === 0) throw new InvalidArgumentError('Name properties, with commas between.');
  return names;
}

function parseLimit(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(text);
}
