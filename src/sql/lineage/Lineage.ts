import type { SourceColumn } from '../types';

/** Where a value comes from. The catalog hands out one object for each source column. */
export interface Lineage {
  sources: SourceColumn[];
  /** False when sources may be missing. */
  traced: boolean;
}

export const CONSTANT: Lineage = { sources: [], traced: true };
export const UNTRACED: Lineage = { sources: [], traced: false };

export function combine(parts: Lineage[]): Lineage {
  if (parts.length <= 1) return parts[0] ?? CONSTANT;
  const sources = new Set<SourceColumn>();
  for (const part of parts) for (const source of part.sources) sources.add(source);
  return { sources: [...sources], traced: parts.every(({ traced }) => traced) };
}
