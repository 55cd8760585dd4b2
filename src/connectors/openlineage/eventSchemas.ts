import { z } from 'zod';
import { parseTime } from '../../model/parse';
import { toStorable } from '../../model/storableText';
import { listOf } from '../kit/schemas';
import type { FacetValues } from './JobHistory';

/** On each side of a run. */
export const MAX_DATASETS = 10_000;

const text = z.string().overwrite(toStorable);
const label = text.refine((it) => it.trim() !== '', 'is empty');
const name = z.object({ namespace: label, name: label });
/** Facets are checked one by one, so that a bad one costs only itself. */
const facets = z.record(z.string(), z.unknown()).catch({});
const datasets = z.array(z.unknown()).max(MAX_DATASETS).nullish();

export const datasetSchema = name.extend({ facets });

/** Only what we need is required: real producers leave out much that the standard asks for. */
export const eventSchema = z.object({
  eventTime: text.transform(parseTime).pipe(z.date('must be a time like 2026-03-01T09:30:00Z')),
  eventType: text.trim().toUpperCase().nullish(),
  run: z.object({ runId: label.max(200), facets }).nullish(),
  job: name.extend({ facets }).nullish(),
  dataset: datasetSchema.nullish(),
  inputs: datasets,
  outputs: datasets,
});

const field = z.object({ name: label, type: text.nullish(), description: text.nullish() });

export const facetSchemas: { [Key in keyof FacetValues]: z.ZodType<FacetValues[Key]> } = {
  documentation: z.object({ description: text }).transform((it) => it.description),
  sql: z.object({ query: text }).transform((it) => it.query),
  parent: z.object({ job: name }).transform((it) => it.job),
  schema: z.object({ fields: listOf(field) }).transform((it) => it.fields),
  ownership: z
    .object({ owners: listOf(z.object({ name: text })) })
    .transform((it) => it.owners.map((owner) => owner.name).filter(Boolean)),
  symlinks: z
    .object({ identifiers: listOf(name.extend({ type: text.toUpperCase() })) })
    .transform((it) =>
      it.identifiers.flatMap(({ type, ...table }) => (type === 'TABLE' ? table : [])),
    ),
};

const transformation = z.object({
  type: text.toUpperCase(),
  subtype: text.toUpperCase().nullish(),
});
const inputField = name.extend({ field: label, transformations: listOf(transformation) });

export const columnLineageSchema = z.object({
  // As entries, since a column may be called `__proto__`.
  fields: z.preprocess(
    (fields) => new Map(Object.entries(fields ?? {})),
    z.map(label, z.object({ inputFields: listOf(inputField) })),
  ),
  dataset: listOf(inputField),
});
