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
  return {
    sources: [...new Set(parts.flatMap(({ sources }) => sources))],
    traced: parts.every(({ traced }) => traced),
  };
}
