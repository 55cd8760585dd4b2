import { SqlFault } from '../SqlFault';
import type { Cursor } from '../text/Cursor';
import { impliedName, NO_LINEAGE, selectAllFrom } from './build';
import { readColumnDefinitions } from './readColumnDefinitions';
import { readTableName } from './readNames';
import type { Statement } from './tree';

/** What follows `ALTER TABLE`. */
export function readAlter(cursor: Cursor): Statement {
  cursor.skip('IF EXISTS', 'ONLY');
  const target = readTableName(cursor);
  if (cursor.accept('RENAME TO')) {
    const renamed = readTableName(cursor);
    const name = [...target.slice(0, -renamed.length), ...renamed].map(({ text, kind }) =>
      impliedName(text, kind),
    );
    return {
      kind: 'table',
      target: name,
      outputs: [{ query: selectAllFrom(target) }],
      drops: [target],
    };
  }
  if (cursor.is('DROP|RENAME|CHANGE COLUMN')) {
    const cause = 'dropping or renaming a column is not analysed';
    throw new SqlFault('SQL_NOT_ANALYZED', cause, cursor.offset);
  }
  if (!cursor.is('ADD')) return NO_LINEAGE;

  const statement: Statement = { kind: 'alter', target, definitions: [], like: [], outputs: [] };
  for (const item of cursor.list()) {
    if (item.is('ALTER|DROP|MODIFY|RENAME|SET')) continue;
    item.skip('ADD', 'COLUMN|COLUMNS', 'IF NOT EXISTS');
    if (!item.is('PARTITION|ROW|SEARCH'))
      readColumnDefinitions(item.is('(') ? item.group() : item, statement);
  }
  return statement.definitions!.length > 0 ? statement : NO_LINEAGE;
}
