import { quote, UserError } from '../../model/errors';

/** Each field of a usage record, and what a header may call it. */
const NAMES = {
  user: ['user', 'user_email', 'user_uri', 'email'],
  resource: ['resource', 'resource_uri', 'uri'],
  at: ['at', 'used_at', 'timestamp', 'time', 'date'],
  count: ['count', 'uses'],
};

export interface UsageHeader {
  /** From 1. A title may stand above it. */
  line: number;
  delimiter: string;
  cells: string[];
  /** Where each field stands in a row. Only `count` may be absent, as -1. */
  positions: Record<keyof typeof NAMES, number>;
}

/** The first line that names the user, the resource and the time. */
export function findUsageHeader(head: string, name: string): UsageHeader {
  for (const [index, text] of head.split(/\r\n?|\n/).entries()) {
    for (const delimiter of ',;\t|') {
      const cells = text.split(delimiter).map((cell) => cell.replaceAll('"', '').trim());
      const find = (field: keyof typeof NAMES): number[] => positionsOf(NAMES[field], cells);
      const found = [find('user'), find('resource'), find('at'), find('count')];
      const [user, resource, at, count] = found.map(([position = -1]) => position);
      if (Math.min(user, resource, at) < 0) continue;
      const rivals = found.find((positions) => positions.length > 1);
      if (rivals) {
        const both = rivals.map((position) => quote(cells[position])).join(' and ');
        throw new UserError(`The columns ${both} of ${name} mean the same. Keep one.`);
      }
      return { line: index + 1, delimiter, cells, positions: { user, resource, at, count } };
    }
  }
  throw new UserError(
    `${name} has no header row with the columns user, resource and at (count is optional). ` +
      'A CSV file holds usage; observations go in JSON.',
  );
}

/** A field's own name outranks the others. */
function positionsOf(names: string[], cells: string[]): number[] {
  const folded = cells.map((cell) => cell.toLowerCase().replace(/[\s-]+/g, '_'));
  const wanted = folded.includes(names[0]) ? names.slice(0, 1) : names;
  return folded.flatMap((cell, position) => (wanted.includes(cell) ? position : []));
}
