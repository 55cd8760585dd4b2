import { z } from 'zod';
import { optionalText, valuesOf } from './manifest';

const entry = z.object({
  metadata: z.object({ type: optionalText, owner: optionalText, comment: optionalText }),
  columns: valuesOf(
    z.object({
      name: z.string(),
      type: optionalText,
      index: z.number().optional(),
      comment: optionalText,
    }),
  ),
});

/** The parts of catalog.json that the importer reads. */
export const catalog = z.object({
  nodes: z.record(z.string(), entry),
  sources: z.record(z.string(), entry).nullish(),
  errors: z.array(z.string()).nullish(),
});

export type Catalog = z.output<typeof catalog>;

/** What the warehouse said of one relation. */
export type CatalogEntry = z.output<typeof entry>;
