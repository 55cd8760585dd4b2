/** The fixed limits. Those that an operator can change are in server/settings.ts. */
export const limits = {
  uriBytes: 2_000,
  /** Of a source, a type or a role. */
  nameLength: 200,
  iconUrlLength: 2_048,
  recordBytes: 4 * 1024 * 1024,
  jsonDepth: 64,
  pageSize: 10_000,
  /** A run counts every problem, and stores this many errors and this many warnings. */
  storedProblems: 100_000,
} as const;
