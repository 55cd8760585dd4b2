import type { Dialect } from './dialects';
import type { Name } from './syntax/tree';
import { words } from './text/words';
import { has } from './traits';

/** Those that a database or a schema might be called. */
const RESERVED = words('all check column default from group order select table to user values');

/** The text between two offsets with qualifiers inserted, so all else stays as it was written. */
export function qualify(
  sql: string,
  [start, end]: [number, number],
  qualifiers: Map<number, (Name | string)[]>,
  dialect: Dialect,
): string {
  let qualified = '';
  let copied = start;
  for (const [offset, parts] of [...qualifiers].sort(([a], [b]) => a - b)) {
    if (offset < start) continue;
    qualified +=
      sql.slice(copied, offset) + parts.map((part) => `${spell(part, dialect)}.`).join('');
    copied = offset;
  }
  return qualified + sql.slice(copied, end);
}

/** A name from the SQL keeps its quotes or lack of them. A default gets them if it needs them. */
function spell(part: Name | string, dialect: Dialect): string {
  const text = typeof part === 'string' ? part : part.text;
  const isBare =
    typeof part === 'string'
      ? canGoBare(part, dialect)
      : part.kind === 'word' && !/[-*@]/.test(text);
  if (isBare) return text;
  if (dialect === 'tsql') return `[${text.replaceAll(']', ']]')}]`;
  const mark = has(dialect, 'doubleQuotedStrings') ? '`' : '"';
  return mark + text.replaceAll(mark, mark + mark) + mark;
}

function canGoBare(text: string, dialect: Dialect): boolean {
  const lower = text.toLowerCase();
  const keepsCase = has(dialect, 'foldsToLowerCase') || has(dialect, 'foldsToUpperCase');
  if (keepsCase && text !== lower && text !== text.toUpperCase()) return false;
  return /^[a-z_]\w*$/.test(lower) && !RESERVED.has(lower);
}
