import { readExpression } from '../expressions/readExpression';
import type { Cursor } from '../text/Cursor';
import { column, impliedName, selectAllFrom } from './build';
import { readNameList, readPath, readTableName } from './readNames';
import { isSubquery } from './readQuery';
import { isTableHint } from './readRelation';
import type { Expression, Name, TableFunction } from './tree';

export function startsTableFunction(cursor: Cursor): boolean {
  if (startsFile(cursor) || cursor.is('ROWS FROM (')) return true;
  if (cursor.is('IDENTIFIER|TABLE (')) return cursor.peek(1)!.inside![0]?.kind !== 'string';
  let ahead = 1;
  while (cursor.is('.', ahead)) ahead += 2;
  return cursor.is('(', ahead) && !isTableHint(cursor, ahead);
}

/** A stage or a file is no table, and is read like a function that returns unknown columns. */
function startsFile(cursor: Cursor): boolean {
  return cursor.is('string') || (cursor.dialect === 'snowflake' && cursor.is('variable|@'));
}

export function readTableFunction(cursor: Cursor): TableFunction {
  if (startsFile(cursor)) {
    do cursor.next();
    while (cursor.is('(') || (cursor.peek(-1)!.end === cursor.peek()?.start && !cursor.is(',')));
    return { kind: 'function', name: '', args: [] };
  }
  const call = readCall(cursor);
  if (cursor.accept('WITH ORDINALITY')) call.ordinality = impliedName('ordinality');
  if (cursor.is('WITH (') && cursor.accept('WITH')) call.columns = readNameList(cursor);
  return call;
}

function readCall(cursor: Cursor): TableFunction {
  if (cursor.accept('ROWS FROM')) {
    return { kind: 'function', name: 'unnest', args: cursor.group().list().map(readExpression) };
  }
  const path = readPath(cursor);
  const name = path.at(-1)!.text.toLowerCase();
  if (isSubquery(cursor.peek())) {
    return { kind: 'function', name, args: [readExpression(cursor.over([cursor.next()]))] };
  }
  const inside = cursor.group();
  if (name === 'table' && startsTableFunction(inside)) return readCall(inside);
  if (name === 'json_table' || name === 'xmltable') return readDocumentTable(inside, name);
  // T-SQL's `column.nodes('/path')` is a method of the column.
  if (name === 'nodes') return { kind: 'function', name, args: [column(path.slice(0, -1))] };
  return { kind: 'function', name, args: inside.list().map(readArgument) };
}

function readArgument(cursor: Cursor): Expression {
  if (cursor.is('= >', 1) || cursor.is(': =', 1) || cursor.is('=', 1)) {
    cursor.next();
    cursor.skip(':|=|>');
  }
  if (cursor.peek(1) && cursor.accept('MODEL|DESCRIPTOR|BULK')) return { reads: [] };
  if (cursor.peek(1) && cursor.accept('TABLE') && !isSubquery(cursor.peek())) {
    const query = selectAllFrom(readTableName(cursor.is('(') ? cursor.group() : cursor));
    return { reads: [{ kind: 'subquery', query }] };
  }
  return readExpression(cursor);
}

/** `JSON_TABLE(document, path COLUMNS (…))` and `XMLTABLE(path PASSING document COLUMNS …)` */
function readDocumentTable(cursor: Cursor, name: string): TableFunction {
  if (name === 'xmltable') {
    cursor.until('PASSING');
    cursor.skip('PASSING', 'BY REF|VALUE');
  }
  const document = readExpression(cursor.until(',|COLUMNS|FORMAT|AS|BY'));
  return { kind: 'function', name, args: [document], columns: readDocumentColumns(cursor) };
}

function readDocumentColumns(cursor: Cursor): Name[] {
  cursor.until('COLUMNS');
  cursor.accept('COLUMNS');
  return (cursor.is('(') ? cursor.group() : cursor)
    .list()
    .flatMap((item) => (item.is('NESTED') ? readDocumentColumns(item) : [item.name()]));
}
