/** The fixed limits on a request. docs/limits.md gives them all, and the reasons. */
export const requestLimits = {
  /** Of a JSON body or a query's brackets. Well above a record's, which is skipped on its own. */
  nesting: 200,
  jsonValues: 2_000_000,
  queryCharacters: 200_000,
  queryDepth: 30,
  /** Fields and fragment spreads, with each fragment counted wherever it is spread. */
  selections: 2_500,
  /** The same, under `__schema` and `__type`, whose lists no budget reaches. */
  introspectionSelections: 500,
  /** Of one field with arguments in one place. Validation compares every pair. */
  repeats: 20,
} as const;
