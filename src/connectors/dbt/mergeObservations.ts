import type { Observation, RelationshipName } from '../../model/records';

/**
 * Makes one observation of those that share a URI, as the tables of a seed and a source may.
 * Edges add up, and the first to give a property decides it.
 */
export function mergeObservations(observations: Observation[]): Observation[] {
  const byUri = new Map<string, Observation>();
  for (const { uri, properties, relationships = {} } of observations) {
    const merged = byUri.get(uri) ?? { uri, properties };
    byUri.set(uri, merged);
    for (const [name, value] of Object.entries(properties)) merged.properties[name] ??= value;
    for (const [key, entries] of Object.entries(relationships)) {
      if (entries.length === 0) continue;
      const name = key as RelationshipName;
      merged.relationships ??= {};
      merged.relationships[name] = [
        ...new Set([...(merged.relationships[name] ?? []), ...entries]),
      ];
    }
  }
  return [...byUri.values()];
}
