import { DateTime } from 'luxon';
import { messageOf } from './errors';
import type { IncomingRecord } from './records';

/** In UTC, and on a day that every month has, since `Date` takes 30 February for a day in March. */
const PLAIN_TIME =
  /^(\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8]))[T ]((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?)(?:Z| UTC|\+00(?::?00)?)?$/;

/**
 * Reads a time that starts with its year, as ISO 8601 and database exports write it. One without a
 * zone is in UTC. Forms such as 01/02/2026 are ambiguous, and give undefined like any other text.
 */
export function parseTime(text: string): Date | undefined {
  const trimmed = text.trim();
  if (!/^[1-9]\d{3}-\d\d-\d\d/.test(trimmed)) return undefined;
  // Luxon takes many times as long, which tells in a file of a million rows.
  const plain = PLAIN_TIME.exec(trimmed);
  if (plain) return new Date(`${plain[1]}T${plain[2]}Z`);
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

/** Text that is not JSON gives a fault, as the sentence for a report. */
export function parseJson(text: string): { value?: unknown; fault?: string } {
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    return { fault: `This is not JSON (${messageOf(error)}).` };
  }
}

/** The value of a record or why it has none, whether or not it has been parsed yet. */
export function contentOf(record: IncomingRecord): Pick<IncomingRecord, 'value' | 'fault'> {
  return record.json === undefined ? record : parseJson(record.json);
}
