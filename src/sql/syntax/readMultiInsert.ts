import { readExpression } from '../expressions/readExpression';
import type { Cursor } from '../text/Cursor';
import { select, star } from './build';
import { readDestination, readRow, write } from './readInsert';
import { isSubquery, readQuery } from './readQuery';
import { readSelect } from './readSelect';
import type { Condition, Relation, Statement } from './tree';

export function startsMultiInsert(cursor: Cursor): boolean {
  if (cursor.is('FROM')) return cursor.remaining().some(({ key }) => key === 'INSERT');
  return cursor.is('INSERT ALL|FIRST INTO|WHEN') || cursor.is('INSERT OVERWRITE ALL|FIRST');
}

export function readMultiInsert(cursor: Cursor): Statement[] {
  return cursor.is('FROM') ? readInsertsAfterFrom(cursor) : readInsertAll(cursor);
}

/** Hive's `FROM a INSERT INTO b SELECT … INSERT INTO c SELECT …` */
function readInsertsAfterFrom(cursor: Cursor): Statement[] {
  const from = cursor.until('INSERT').remaining();
  const statements: Statement[] = [];
  while (!cursor.done) {
    const destination = readDestination(cursor);
    const body = cursor.until('INSERT').remaining();
    statements.push(write(destination, readSelect(cursor.over([...from, ...body]))));
  }
  return statements;
}

/** `INSERT ALL [WHEN a THEN] INTO b [VALUES (…)] INTO c … SELECT …` */
function readInsertAll(cursor: Cursor): Statement[] {
  cursor.skip('INSERT', 'OVERWRITE', 'ALL|FIRST');
  const arms = cursor.until(
    () => cursor.is('SELECT|WITH') || (isSubquery(cursor.peek()) && !cursor.peek(1)),
  );
  const source: Relation = { kind: 'derived', query: readQuery(cursor), lateral: false };
  const statements: Statement[] = [];
  const everyCondition: Condition[] = [];
  let conditions: Condition[] = [];
  while (!arms.done) {
    if (arms.accept('WHEN')) {
      conditions = [{ clause: 'WHERE', expression: readExpression(arms.until('THEN')) }];
      everyCondition.push(...conditions);
      arms.expect('THEN');
    } else if (arms.accept('ELSE')) conditions = everyCondition;
    if (!arms.is('INTO')) arms.fail('INTO');
    const destination = readDestination(arms);
    const items = arms.accept('VALUES') ? readRow(arms) : [star(arms.offset)];
    statements.push(write(destination, { ...select(items, [source]), conditions }));
  }
  return statements;
}
