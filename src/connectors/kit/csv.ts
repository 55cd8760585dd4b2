import type { Options } from 'csv-parse';

export interface CsvHeader {
  /** From 1. A title may stand above it. */
  line: number;
  /** Where that line starts in the text. */
  offset: number;
  delimiter: string;
  /** As they are written. */
  cells: string[];
}

const DELIMITERS = ',;\t|';

/** Returns the first line whose column names, as `foldColumnName` spells them, pass the test. */
export function findHeader(
  text: string,
  isHeader: (names: string[]) => boolean,
): CsvHeader | undefined {
  let line = 0;
  for (const { 1: content, index: offset } of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    line++;
    for (const delimiter of DELIMITERS) {
      const cells = content.split(delimiter).map((cell) => cell.replaceAll('"', '').trim());
      if (isHeader(cells.map(foldColumnName))) return { line, offset, delimiter, cells };
    }
  }
  return undefined;
}

/** Makes "User Email", "user-email" and "USER_EMAIL" one name. */
export function foldColumnName(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, '_');
}

/**
 * Returns csv-parse's options for tables as spreadsheets and database clients save them. Each row
 * comes as `{ record, info }`, and the caller checks its width.
 */
export function csvOptions({ delimiter }: CsvHeader): Options {
  return {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    info: true,
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_records_with_empty_values: true,
  };
}

/** Returns the number of columns. A spreadsheet may add nameless ones at the end. */
export function widthOf(headerCells: string[]): number {
  return headerCells.findLastIndex(Boolean) + 1;
}
