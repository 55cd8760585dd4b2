import type { ManifestNode } from './manifest';

/**
 * dbt builds a model with a custom schema into `<target schema>_<custom schema>`, so a pair that
 * maps the target schema maps those too, unless another pair names them.
 */
export function schemaMapper(
  pairs: [from: string, to: string][],
  nodes: ManifestNode[],
): (schema: string) => string {
  const targets = new Map<string, string>();
  for (const [from, to] of pairs) {
    for (const { config } of nodes) {
      if (!config?.schema) continue;
      targets.set(`${from}_${config.schema}`.toLowerCase(), `${to}_${config.schema}`);
    }
  }
  for (const [from, to] of pairs) targets.set(from.toLowerCase(), to);
  return (schema) => targets.get(schema.toLowerCase()) ?? schema;
}
