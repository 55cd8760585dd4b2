import { stringify } from 'csv-stringify/sync';
import stringWidth from 'string-width';
import { print, printError, write } from './output';

export type Row = unknown[];
export type Format = keyof typeof FORMATS;

/** Each format prints a page as it arrives, and nothing if the first is refused. */
export const FORMATS = { table: printTable, json: printJsonArray, csv: printCsv };

/** A longer cell is printed whole, and pushes the rest of its row along. */
const WIDEST_COLUMN = 100;

async function printTable(names: string[], pages: AsyncIterable<Row[]>): Promise<void> {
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

async function printJsonArray(names: string[], pages: AsyncIterable<Row[]>): Promise<void> {
  let before = '[\n';
  for await (const page of pages) {
    if (page.length === 0) break;
    const objects = page.map((row) => Object.fromEntries(names.map((name, i) => [name, row[i]])));
    write(before + objects.map((it) => `  ${JSON.stringify(it)}`).join(',\n'));
    before = ',\n';
  }
  print(before === '[\n' ? '[]' : '\n]');
}

async function printCsv(names: string[], pages: AsyncIterable<Row[]>): Promise<void> {
  let header: Row[] = [names];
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
