import { statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { CsvError, type Info, parse } from 'csv-parse/sync';
import { quote, UserError } from '../../model/errors';
import { didYouMean } from '../../model/suggest';
import { csvOptions, findHeader, foldColumnName, widthOf } from '../kit/csv';
import { readWholeText } from '../kit/readText';
import { readPostgresTables } from './readPostgresTables';
import {
  type LineageRow,
  type LineageTableName,
  recognizeTable,
  type Repository,
  requiredColumns,
  TABLES,
} from './tables';

/** `location` is a folder of CSV exports or a Postgres URL. */
export async function readRepository(location: string, encoding?: string): Promise<Repository> {
  const tables = await readTables(location, encoding);
  if (!tables.has('RESOURCE')) {
    throw new UserError(
      "Found no LINEAGE_RESOURCE, the table that lists Vividime's resources.",
    );
  }
  return Object.fromEntries([...tables].map(([table, raw]) => [table, parseRows(table, raw)]));
}

async function readTables(
  location: string,
  encoding?: string,
): Promise<Map<LineageTableName, RawTable>> {
  if (/^postgres(ql)?:\/\//i.test(location)) return readPostgresTables(location);
  if (statSync(location, { throwIfNoEntry: false })?.isDirectory()) {
    return readCsvTables(location, encoding);
  }
  const mayHoldPassword = /:\/\/|[@=]/.test(location);
  throw new UserError(
    `${mayHoldPassword ? 'The location' : location} is neither a folder nor a postgres:// URL. ` +
      "Export Vividime's LINEAGE_ tables to CSV files, and name their folder.",
  );
}

const EXTENSION = /\.(csv|tsv|txt)$/i;

/** Reads a folder of exports, one a table. Other files are left alone. */
async function readCsvTables(
  folder: string,
  encoding?: string,
): Promise<Map<LineageTableName, RawTable>> {
  const tables = new Map<LineageTableName, RawTable>();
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

function parseCsv(text: string, table: LineageTableName, origin: string): RawTable {
  const columns = requiredColumns(table);
  const found = findHeader(text, (names) => names.includes(columns[0]));
  if (!found) {
    throw new UserError(`${origin} has no header row. Expected one with ${columns.join(', ')}.`);
  }
  try {
    const parsed: unknown = parse(text.slice(found.offset), csvOptions(found));
    const [header, ...rows] = parsed as { record: string[]; info: Info }[];
    const width = widthOf(header.record);
    return {
      origin,
      header: header.record,
      rows: rows.map(({ record, info }) => {
        const place = `line ${found.line + info.lines - 1}`;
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

/** A table as text, from a file or a database. */
export interface RawTable {
  /** For messages: the file's path or the table's name. */
  origin: string;
  header: string[];
  rows: { cells: string[]; place: string }[];
}

function parseRows<Name extends LineageTableName>(table: Name, raw: RawTable): LineageRow<Name>[] {
  const header = raw.header.map(foldColumnName);
  const missing = requiredColumns(table).find((column) => !header.includes(column));
  if (missing) {
    throw new UserError(`${raw.origin} has no column "${missing}".${didYouMean(missing, header)}`);
  }
  return raw.rows.map(({ cells, place }) => {
    const row = Object.fromEntries(header.map((column, index) => [column, cells[index]]));
    const result = TABLES[table].safeParse(row);
    if (result.success) return result.data as LineageRow<Name>;
    const [{ path, message }] = result.error.issues;
    const column = String(path[0]);
    throw new UserError(
      `${raw.origin}, ${place}, column "${column}": ${message}, found ${quote(row[column] ?? '')}.`,
    );
  });
}
