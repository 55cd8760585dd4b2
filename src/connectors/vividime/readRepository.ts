import { statSync } from 'node:fs';
import { UserError } from '../../model/errors';
import { parseRows, type RawTable } from './parseRows';
import { readCsvTables } from './readCsvTables';
import { readPostgresTables } from './readPostgresTables';
import type { Repository, TableName } from './tables';

/** `location` is a folder of CSV exports or a Postgres URL. */
export async function readRepository(location: string, encoding?: string): Promise<Repository> {
  const tables = await readTables(location, encoding);
  if (!tables.has('RESOURCE')) {
    throw new UserError("Found no LINEAGE_RESOURCE, the table that lists Vividime's resources.");
  }
  return Object.fromEntries([...tables].map(([table, raw]) => [table, parseRows(table, raw)]));
}

async function readTables(location: string, encoding?: string): Promise<Map<TableName, RawTable>> {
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
