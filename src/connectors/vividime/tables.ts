import { z } from 'zod';

/** How database tools spell an absent value. */
const NULL = /^(null|\(null\)|\[null\]|<null>|\\N)?$/i;

/** A name is never absent, so one that reads "NULL" stands as it is. */
const name = z.string().trim();
const id = name.refine((text) => !NULL.test(text), 'expected an id');
const text = z
  .string()
  .optional()
  .transform((cell = '') => (NULL.test(cell.trim()) ? undefined : cell.trim()));

/** Spreadsheets write 16897 as 16897.0 or 16,897, too. */
const code = text
  .transform((cell) => cell?.replace(/[.,'\s](?=\d{3}\b)/g, '').replace(',', '.'))
  .transform((cell) => (cell === undefined ? undefined : Number(cell)))
  .pipe(z.int('expected a whole number').optional());
const requiredCode = code.pipe(z.int('expected a whole number'));

const flag = text
  .transform((cell) => cell?.replace(/[.,]0+$/, ''))
  .pipe(
    z
      .stringbool({
        truthy: ['1', 't', 'true', 'y', 'yes'],
        falsy: ['0', 'f', 'false', 'n', 'no'],
        error: 'expected 0 or 1',
      })
      .optional(),
  );

const relation = z.object({ id, depend_id: id, upper_id: text, child_id: text });

/** The columns that the importer reads, by the table's name after `LINEAGE_`. */
export const TABLES = {
  RESOURCE: z.object({
    id,
    name,
    type: requiredCode,
    path: text,
    detail_type: code,
    extra_data: text,
  }),
  DASHBOARD_RELATION: relation,
  QUERY_RELATION: relation,
  EXPERIMENT_RELATION: relation,
  // Vividime's list of indexes has these two as well.
  CONNECTION_RELATION: relation,
  RELATION: relation,
  RESOURCE_COLUMN: z.object({
    id,
    resource_id: id,
    owner_id: text,
    col_name: name,
    col_view: text,
    data_type: code,
    col_type: code,
    dim: flag,
  }),
  COLUMN_RELATION: z.object({ resource_id: id, column_id: id, depend_type: code }),
  SCRIPT_META_COLUMN: z.object({
    id,
    resource_id: id,
    conn_id: text,
    catalog_name: text,
    schema_name: text,
    table_name: text,
    column_name: name,
    variant: flag,
    cause: code,
  }),
  META_COLUMN_RELATION: z.object({ meta_col_id: id, sql_col_id: id }),
  SCRIPT: z.object({ resource_id: id, script: text }),
  LOCK: z.object({ node: text, finished: flag }),
};

export type LineageTableName = keyof typeof TABLES;
export type LineageRow<Name extends LineageTableName> = z.output<(typeof TABLES)[Name]>;

/** A table that was not found is absent. */
export type Repository = { [Name in LineageTableName]?: LineageRow<Name>[] };

/** Columns that may be left out of an export. Without any other, rows would be misread. */
const OPTIONAL_COLUMNS = [
  'extra_data',
  'col_view',
  'data_type',
  'col_type',
  'dim',
  'variant',
  'cause',
];

export function requiredColumns(table: LineageTableName): string[] {
  return Object.keys(TABLES[table].shape).filter((column) => !OPTIONAL_COLUMNS.includes(column));
}

/**
 * The table that a file or a database table stands for. Tools put a schema before the name and a
 * time after it, and Vividime's manual misspells some of the names.
 */
export function recognizeTable(label: string): LineageTableName | undefined {
  const corrected = label
    .toUpperCase()
    .replace('REALTION', 'RELATION')
    .replace('DASHBORD', 'DASHBOARD');
  const name = /LINE?-?AGE_([A-Z_-]*[A-Z])[^A-Z]*$/.exec(corrected)?.[1].replaceAll('-', '');
  return name && Object.hasOwn(TABLES, name) ? (name as LineageTableName) : undefined;
}
