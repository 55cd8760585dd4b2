import { quote, UserError } from './errors';
import { limits } from './limits';

export interface SourceSettings {
  priority?: number | null;
  openProperties?: boolean | null;
  /** Whether an upload through the integration routes is a snapshot. */
  snapshots?: boolean | null;
  retireAfterDays?: number | null;
}

/** A warehouse's own word outranks dbt's, and dbt's outranks OpenLineage's. Other sources have 0. */
export const PRIORITIES = {
  warehouse: 30,
  dbt: 20,
  scripts: 15,
  openLineage: 10,
  businessIntelligence: 5,
} as const;

const MOST_DAYS = 36_500;

export function checkSourceSettings(settings: SourceSettings): SourceSettings {
  const days = settings.retireAfterDays ?? 1;
  if (days > 0 && days <= MOST_DAYS) return settings;
  throw new UserError(`retireAfterDays must be above 0 and at most ${MOST_DAYS}, but is ${days}.`);
}

/** Checks the name of a source. */
export function parseSourceName(text: string): string {
  const name = text.trim();
  if (name === '' || name.length > limits.nameLength || /[\p{Cc}\p{Cs}]/u.test(name)) {
    throw new UserError(
      `A source's name has 1 to ${limits.nameLength} characters and no control character, ` +
        `but this is ${quote(text)}.`,
    );
  }
  return name;
}
