import { z } from 'zod';
import { listOf } from '../kit/schemas';

/** dbt writes an absent value as null, as an empty string, or not at all. */
const optionalText = z
  .string()
  .nullish()
  .transform((text) => text || undefined);

/** dbt keys its collections by a name that each entry repeats. */
function valuesOf<T extends z.ZodType>(entry: T): z.ZodType<z.output<T>[]> {
  return z
    .record(z.string(), entry)
    .nullish()
    .transform((entries) => Object.values(entries ?? {}));
}

const textOrList = z.union([z.string(), z.array(z.string())]).nullish();
const textOrNumber = z.union([z.string(), z.number()]).nullish();
const meta = z.record(z.string(), z.unknown()).nullish();
const owner = z.object({ name: optionalText, email: textOrList }).nullish();
const named = z.object({ name: z.string() });

/** `meta` and `tags` moved under `config` over several releases, so either place may hold them. */
const config = z.object({ meta, tags: textOrList });

const documented = named.extend({
  description: optionalText,
  label: optionalText,
  meta,
  tags: textOrList,
  config: config.nullish(),
});

const column = documented.extend({ data_type: optionalText });

/** An entity, a dimension or a measure. */
const semanticField = documented.extend({
  expr: z.union([z.string(), z.number(), z.boolean()]).nullish(),
  type: optionalText,
  agg: optionalText,
});

const node = documented.extend({
  unique_id: z.string(),
  resource_type: z.string(),
  package_name: optionalText,
  original_file_path: optionalText,
  config: config
    .extend({
      enabled: z.boolean().nullish(),
      materialized: optionalText,
      schema: optionalText,
    })
    .nullish(),
  depends_on: z.object({ nodes: listOf(z.string()) }).nullish(),
  group: optionalText,

  database: optionalText,
  schema: optionalText,
  alias: optionalText,
  identifier: optionalText,
  relation_name: optionalText,
  source_name: optionalText,
  columns: valuesOf(column),
  version: textOrNumber,
  latest_version: textOrNumber,
  access: optionalText,

  language: optionalText,
  raw_code: optionalText,
  compiled_code: optionalText,
  extra_ctes: listOf(z.object({ id: z.string(), sql: optionalText })),

  type: optionalText,
  owner,
  url: optionalText,
  maturity: optionalText,

  entities: listOf(semanticField),
  dimensions: listOf(z.union([semanticField, z.string().transform(() => [])])).transform(
    // The `dimensions` of a metric from before dbt 1.6 are mere column names.
    (dimensions) => dimensions.flat(),
  ),
  measures: listOf(semanticField),
  type_params: z.object({ measure: named.nullish(), input_measures: listOf(named) }).nullish(),
});

/** The parts of manifest.json, v7 to v12, that the importer reads. */
export const manifest = z.object({
  metadata: z.object({
    project_name: optionalText,
    project_id: optionalText,
    adapter_type: z.string(),
  }),
  nodes: z.record(z.string(), node).transform((nodes) => Object.values(nodes)),
  sources: valuesOf(node),
  exposures: valuesOf(node),
  metrics: valuesOf(node),
  semantic_models: valuesOf(node),
  macros: valuesOf(z.object({ package_name: optionalText })),
  groups: valuesOf(named.extend({ owner })),
  parent_map: z.record(z.string(), z.array(z.string())).nullish(),
});

export type Manifest = z.output<typeof manifest>;
export type ManifestNode = z.output<typeof node>;
export type Documented = z.output<typeof documented>;
export type DocumentedColumn = z.output<typeof column>;
export type SemanticField = z.output<typeof semanticField>;

const catalogEntry = z.object({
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
  nodes: z.record(z.string(), catalogEntry),
  sources: z.record(z.string(), catalogEntry).nullish(),
  errors: z.array(z.string()).nullish(),
});

export type Catalog = z.output<typeof catalog>;

/** What the warehouse said of one relation. */
export type CatalogEntry = z.output<typeof catalogEntry>;
