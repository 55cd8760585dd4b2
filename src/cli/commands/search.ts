import { type Command, InvalidArgumentError, Option } from 'commander';
import { stringify } from 'csv-stringify/sync';
import stringWidth from 'string-width';
import { searchResources } from '../../client/resources';
import { UserError } from '../../model/errors';
import { parseOrder } from '../../model/parse';
import { splitList } from '../../util/lists';
import { Client } from '../Client';
import { type ClientOptions, withClientOptions } from '../options';
import { print, printError, write } from '../output';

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

function fetchPages(eql: string | undefined, options: Options): AsyncGenerator<Cells[]> {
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

type Cells = unknown[];
type Format = keyof typeof FORMATS;

/** Each format prints a page as it arrives, and nothing if the first is refused. */
const FORMATS = { table: printTable, json: printJsonArray, csv: printCsv };

/** A longer cell is printed whole, and pushes the rest of its row along. */
const WIDEST_COLUMN = 100;

async function printTable(names: string[], pages: AsyncIterable<Cells[]>): Promise<void> {
  let widths: number[] | undefined;
  for await (const page of pages) {
    if (page.length === 0) break;
    const rows = widths ? page : [names, ...page];
    const cells = rows.map((row) => row.map((value) => asText(value).replace(/\s+/g, ' ')));
    const columns = (widths ??= names.map((_, i) =>
      Math.min(WIDEST_COLUMN, Math.max(...cells.map((row) => stringWidth(row[i])))),
    ));
    const pad = (cell: string, i: number): string =>
      cell + ' '.repeat(Math.max(0, columns[i] - stringWidth(cell)));
    print(cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n'));
  }
  if (!widths) printError('Nothing matches.');
}

async function printJsonArray(names: string[], pages: AsyncIterable<Cells[]>): Promise<void> {
  let before = '[\n';
  for await (const page of pages) {
    if (page.length === 0) break;
    const objects = page.map((row) => Object.fromEntries(names.map((name, i) => [name, row[i]])));
    write(before + objects.map((it) => `  ${JSON.stringify(it)}`).join(',\n'));
    before = ',\n';
  }
  print(before === '[\n' ? '[]' : '\n]');
}

async function printCsv(names: string[], pages: AsyncIterable<Cells[]>): Promise<void> {
  let header: Cells[] = [names];
  for await (const page of pages) {
    const cells = [...header, ...page].map((row) => row.map(asCell));
    const csv = stringify(cells, { quoted_match: /[;\t\r]/ });
    if (process.stdout.isTTY) print(csv.trimEnd());
    else write(csv);
    header = [];
  }
}

/** An apostrophe keeps a spreadsheet from reading text as a formula. Numbers stay numbers. */
function asCell(value: unknown): string {
  const text = asText(value);
  return typeof value !== 'number' && /^(\s*[=+\-@＝＋－＠]|[\t\r])/.test(text) ? `'${text}` : text;
}

function asText(value: unknown): string {
  if (Array.isArray(value)) return value.map(asText).join(', ');
  if (value === null) return '';
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}
