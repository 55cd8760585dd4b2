import { z } from 'zod';
import { sql } from '../sql';

/** docs/backup.md describes the file. A change that older releases would misread raises VERSION. */
export const FORMAT = 'headwater-backup';
export const VERSION = 1;

export const headerSchema = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  createdAt: z.string(),
  /** Those that gave the tables the shape that they have in this file. */
  migrations: z.array(z.string()),
  sequences: z.array(z.object({ name: z.string(), last: z.string().regex(/^-?\d+$/) })),
});
export const tableSchema = z.object({ table: z.string(), columns: z.array(z.string()) });
export const trailerSchema = z.object({ sha256: z.string() });

export type Header = z.infer<typeof headerSchema>;
export type TableHeading = z.infer<typeof tableSchema>;

/** Values are kept in Postgres's text form, which must not depend on a server's settings. */
export const PORTABLE_TEXT = sql`
  SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO'; SET LOCAL intervalstyle = 'postgres';
  SET LOCAL extra_float_digits = 1; SET LOCAL bytea_output = 'hex'`;
