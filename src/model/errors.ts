import { distance } from 'fastest-levenshtein';

export type ErrorCode =
  | 'BAD_USER_INPUT'
  | 'NOT_FOUND'
  | 'CONFLICT'
  | 'UNAUTHENTICATED'
  | 'FORBIDDEN'
  | 'UNAVAILABLE'
  | 'EQL_SYNTAX'
  | 'INVALID_CURSOR'
  | 'BODY_TOO_LARGE'
  | 'RECORD_TOO_LARGE'
  | 'JSON_TOO_DEEP'
  | 'QUERY_TOO_DEEP'
  | 'QUERY_TOO_LONG'
  | 'PAGE_TOO_LARGE'
  | 'TOO_MANY_OBJECTS'
  | 'ANSWER_TOO_LARGE'
  | 'TIMEOUT'
  | 'RATE_LIMITED';

/** An expected failure. Its message is shown as it is, so it names the cause and the remedy. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly code: ErrorCode = 'BAD_USER_INPUT',
    /** Facts that a program can act on, such as a line and a column. */
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Quotes a user's text for a message: on one line, and cut to a readable length. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text);
}

/** The candidate that `word` most likely misspells, if one is near. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.ceil(word.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= bestDistance) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < bestDistance) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

/** A sentence to append to a message, or nothing when no candidate is near. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const suggestion = nearest(word, candidates);
  return suggestion === undefined ? '' : ` Did you mean "${suggestion}"?`;
}
