import { quote, UserError } from '../../model/errors';
import { didYouMean } from '../../model/suggest';
import { requiredColumns, type Row, type TableName, TABLES } from './tables';

/** A table as text, from a file or a database. */
export interface RawTable {
  /** For messages: the file's path or the table's name. */
  origin: string;
  header: string[];
  rows: { cells: string[]; place: string }[];
}

export function parseRows<Name extends TableName>(table: Name, raw: RawTable): Row<Name>[] {
  const header = raw.header.map((column) =>
    column
      .trim()
      .toLowerCase()
      .replace(/[\s-]+/g, '_'),
  );
  const missing = requiredColumns(table).find((column) => !header.includes(column));
  if (missing) {
    throw new UserError(`${raw.origin} has no column "${missing}".${didYouMean(missing, header)}`);
  }
  return raw.rows.map(({ cells, place }) => {
    const row = Object.fromEntries(header.map((column, index) => [column, cells[index]]));
    const result = TABLES[table].safeParse(row);
    if (result.success) return result.data as Row<Name>;
    const [{ path, message }] = result.error.issues;
    const column = String(path[0]);
    throw new UserError(
      `${raw.origin}, ${place}, column "${column}": ${message}, found ${quote(row[column] ?? '')}.`,
    );
  });
}
