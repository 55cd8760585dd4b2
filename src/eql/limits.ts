/** These bound the work of one query, since the embedded database cannot stop a statement. */
export const eqlLimits = {
  length: 20_000,
  nesting: 32,
  propertyTests: 200,
  relationshipTests: 32,
  hops: 1_000,
  days: 365_000,
  /** Of a regular expression, with each counted repeat written out. */
  patternSize: 500,
} as const;
