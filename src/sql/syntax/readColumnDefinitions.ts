import type { Cursor } from '../text/Cursor';
import { readTableName } from './readNames';
import type { Statement } from './tree';

const AFTER_TYPE =
  'NOT|NULL|DEFAULT|PRIMARY|UNIQUE|REFERENCES|CHECK|CONSTRAINT|COLLATE|COMMENT|GENERATED|IDENTITY|AUTO_INCREMENT|AUTOINCREMENT|AS|OPTIONS|ENCODE|DISTKEY|SORTKEY|MASKING|MASK|TAG|ON|AFTER|FIRST|STORAGE|COMPRESSION';

/** Adds what a list of columns and constraints declares to the statement. */
export function readColumnDefinitions(cursor: Cursor, { definitions, like }: Statement): void {
  for (const item of cursor.list()) {
    if (item.accept('LIKE')) like!.push(readTableName(item));
    else if (!isConstraint(item)) {
      const name = item.is('string') ? item.next() : item.name();
      definitions!.push({ name, dataType: readDataType(item) });
    }
  }
}

function isConstraint(item: Cursor): boolean {
  if (item.is('KEY|INDEX')) {
    // A column can be called `key`, and then a type follows: `key varchar(20)`.
    const columns = item.is('(', 1) ? item.peek(1) : item.peek(2);
    const listsColumns =
      columns?.key === '(' && !/^(number|string|MAX)$/.test(columns.inside![0]?.key);
    return listsColumns || item.is('CLUSTERED|NONCLUSTERED|USING', 2);
  }
  return (
    item.is('CONSTRAINT|UNIQUE|FULLTEXT|SPATIAL|DEFAULT') ||
    item.is('PRIMARY|FOREIGN KEY') ||
    item.is('CHECK|EXCLUDE (|USING') ||
    item.is('PERIOD FOR')
  );
}

function readDataType(item: Cursor): string | undefined {
  const tokens = item
    .until(() => item.is(AFTER_TYPE) || item.is('CHARACTER SET') || item.is('WITH MASKING|TAG'))
    .remaining();
  if (tokens.length === 0) return undefined;
  const written = item.reading.sql.slice(tokens[0].start, tokens.at(-1)!.end).replace(/\s+/g, ' ');
  return item.dialect === 'tsql' ? written.replace(/[[\]]/g, '') : written;
}
