/** A set written as words with spaces between them. */
export function words(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}
