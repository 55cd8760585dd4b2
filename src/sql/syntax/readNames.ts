import type { Cursor } from '../text/Cursor';
import type { Token } from '../text/tokenize';
import { impliedName } from './build';
import type { Name } from './tree';

/** `a.b.c` */
export function readPath(cursor: Cursor): Name[] {
  const path = [cursor.name()];
  while (cursor.accept('.')) path.push(cursor.name());
  return path;
}

/** `(a, b)`, if that comes next. What follows a name, such as its type, is passed over. */
export function readNameList(cursor: Cursor): Name[] {
  if (!cursor.is('(')) return [];
  return cursor
    .group()
    .list()
    .map((item) => (item.is('string') ? item.next() : readPath(item).at(-1)!));
}

/** `a` or `(a, b)` */
export function readOneOrMore(cursor: Cursor): Cursor[] {
  return cursor.is('(') ? cursor.group().list() : [cursor.over(readPathTokens(cursor))];
}

function readPathTokens(cursor: Cursor): Token[] {
  const tokens = [cursor.next()];
  while (cursor.is('.')) tokens.push(cursor.next(), cursor.next());
  return tokens;
}

/** A part that T-SQL leaves out, as in `db..orders`, is empty. */
export function readTableName(cursor: Cursor): Name[] {
  if (cursor.is('IDENTIFIER|TABLE (') && cursor.peek(1)!.inside![0]?.kind === 'string') {
    cursor.next();
    const parts = cursor.group().next().text.split('.');
    return parts.map((part) => impliedName(part.replace(/["`]/g, '')));
  }
  if (cursor.dialect === 'tsql' && cursor.is('variable')) return [cursor.next()];

  const name = [readPart(cursor)];
  while (cursor.accept('.')) name.push(cursor.is('.') ? impliedName('') : readPart(cursor));
  if (cursor.dialect === 'oracle' && cursor.is('variable')) {
    // A table behind a database link is not the local table of that name.
    const last = name.pop()!;
    name.push({ ...last, text: last.text + cursor.next().text });
  }
  return name;
}

/** BigQuery lets `my-project` and `events_*` go unquoted. */
function readPart(cursor: Cursor): Name {
  const part = cursor.name();
  if (cursor.dialect !== 'bigquery') return part;
  let { text } = part;
  while (cursor.is('-|*') && cursor.offset === cursor.peek(-1)!.end) {
    text += cursor.is('-') ? cursor.next().text + cursor.next().text : cursor.next().text;
  }
  return { ...part, text };
}
