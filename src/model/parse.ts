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

export interface ResourceOrder {
  property: string;
  descending: boolean;
}

/** Reads `name`, or for highest first `-name`, `name:desc` or `name desc`. */
export function parseOrder(text: string): ResourceOrder {
  const [, sign, property, direction = ''] = /^([+-]?)(.*?)(?:[: ](asc|desc))?$/is.exec(
    text.trim(),
  )!;
  return { property: property.trim(), descending: sign === '-' || /desc/i.test(direction) };
}

/** A run's id from its text. Text that is no id gives 0, which no run has. */
export function parseRunId(text: string): number {
  return /^\d{1,10}$/.test(text) && Number(text) < 2 ** 31 ? Number(text) : 0;
}
