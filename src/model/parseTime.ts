import { DateTime } from 'luxon';

/**
 * Reads a time that starts with its year, as ISO 8601 and database exports write it. One without a
 * zone is in UTC. Forms such as 01/02/2026 are ambiguous, and give undefined like any other text.
 */
export function parseTime(text: string): Date | undefined {
  const trimmed = text.trim();
  if (!/^[1-9]\d{3}-\d\d-\d\d/.test(trimmed)) return undefined;
  const parse = trimmed[10] === ' ' ? DateTime.fromSQL : DateTime.fromISO;
  const time = parse(trimmed, { zone: 'utc' });
  return time.isValid ? time.toJSDate() : undefined;
}
