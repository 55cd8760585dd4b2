/** What one statement may take. */
export const sqlLimits = {
  characters: 1_000_000,
  /** Of brackets within brackets. */
  depth: 200,
  milliseconds: 10_000,
  /** A script is given up when more of its statements than this time out or crash. */
  restarts: 10,
} as const;
