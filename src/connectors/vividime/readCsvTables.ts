import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { CsvError, type Info, parse } from 'csv-parse/sync';
import { UserError } from '../../model/errors';
import { readWholeText } from '../files/readText';
import type { RawTable } from './parseRows';
import { recognizeTable, requiredColumns, type TableName } from './tables';

const EXTENSION = /\.(csv|tsv|txt)$/i;

/** Reads a folder of exports, one a table. Other files are left alone. */
export async function readCsvTables(
  folder: string,
  encoding?: string,
): Promise<Map<TableName, RawTable>> {
  const tables = new Map<TableName, RawTable>();
  for (const file of (await readdir(folder)).sort()) {
    const isExport = EXTENSION.test(file) && !/^[.~]/.test(file);
    const table = isExport && recognizeTable(file.replace(EXTENSION, ''));
    if (!table) continue;
    const path = join(folder, file);
    const rival = tables.get(table)?.origin;
    if (rival) throw new UserError(`${rival} and ${path} both hold LINEAGE_${table}. Keep one.`);
    const text = await readWholeText(path, encoding);
    // A table without rows can leave an empty file, but so does a failed export: it proves nothing.
    if (text.trim() !== '') tables.set(table, parseCsv(text, table, path));
  }
  return tables;
}

function parseCsv(text: string, table: TableName, origin: string): RawTable {
  const { line, delimiter, body } = findHeader(text, table, origin);
  try {
    const [header, ...rows] = parse(body, {
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      info: true,
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
    }) as unknown as { record: string[]; info: Info }[];
    const width = header.record.findLastIndex(Boolean) + 1;
    return {
      origin,
      header: header.record,
      rows: rows.map(({ record, info }) => {
        const place = `line ${line + info.lines - 1}`;
        if (record.length >= width && !record.slice(width).some(Boolean))
          return { cells: record, place };
        throw new UserError(
          `${origin}, ${place}: expected ${width} values, found ${record.length}. ` +
            'The file is cut short, or a value lacks its quotes.',
        );
      }),
    };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new UserError(`${origin} is cut short or is not CSV. ${error.message}.`);
  }
}

/** The header is the first line that names the table's key. A title may stand above it. */
function findHeader(
  text: string,
  table: TableName,
  origin: string,
): { line: number; delimiter: string; body: string } {
  const columns = requiredColumns(table);
  const key = columns[0].replaceAll('_', '[_ ]');
  const found = new RegExp(`^(?:.*[,;\\t|])?[ "]*${key}[ "]*(?:[,;\\t|].*)?$`, 'im').exec(text);
  if (!found) {
    throw new UserError(`${origin} has no header row. Expected one with ${columns.join(', ')}.`);
  }
  return {
    line: text.slice(0, found.index).split(/\r\n?|\n/).length,
    delimiter: /[,;\t|]/.exec(found[0])?.[0] ?? ',',
    body: text.slice(found.index),
  };
}
