import type { Cursor } from '../text/Cursor';
import { impliedName, select } from './build';
import { readNameList } from './readNames';
import { isSubquery, readQuery } from './readQuery';
import { readSelectItems } from './readSelectItems';
import { readWrite, under } from './readWrite';
import type { Cte, Name, Query, With } from './tree';

export type WithClause = Omit<With, 'body'>;

export function readWith(cursor: Cursor): WithClause {
  cursor.expect('WITH');
  const clause: WithClause = { kind: 'with', recursive: cursor.accept('RECURSIVE'), ctes: [] };
  do clause.ctes.push(readCte(cursor, clause));
  while (cursor.accept(',') && !cursor.is('SELECT'));
  return clause;
}

function readCte(cursor: Cursor, earlier: WithClause): Cte {
  const name = cursor.name();
  const columns = isSubquery(cursor.peek()) ? [] : readNameList(cursor);
  cursor.skip('USING KEY (', 'AS', 'NOT', 'MATERIALIZED');
  const body = cursor.group();
  const query = body.is('INSERT|UPDATE|DELETE|MERGE')
    ? readReturned(body, earlier)
    : readQuery(body);
  return { name, columns, query, added: readSearchAndCycle(cursor) };
}

/** A CTE that writes is a statement of its own. What it returns is read from its target. */
function readReturned(cursor: Cursor, earlier: WithClause): Query {
  const isInsert = cursor.is('INSERT|MERGE');
  const [write] = readWrite(cursor.until('RETURNING'));
  const [{ query }] = write.outputs;
  cursor.reading.nested.push(under({ ...earlier, ctes: [...earlier.ctes] }, write));
  const items = cursor.accept('RETURNING') ? readSelectItems(cursor) : [];
  const returned = select(items, [{ kind: 'table', name: write.target! }]);
  if (isInsert || query.kind !== 'select') return returned;
  // Reading the target by its name as well makes it one of the tables read.
  const alsoRead = {
    name: impliedName(''),
    columns: [],
    query: { ...returned, items: [] },
    added: [],
  };
  return { kind: 'with', recursive: false, ctes: [alsoRead], body: { ...query, items } };
}

function readSearchAndCycle(cursor: Cursor): Name[] {
  const added: Name[] = [];
  while (cursor.accept('SEARCH|CYCLE')) {
    cursor.until('SET');
    cursor.expect('SET');
    added.push(cursor.name());
    while (cursor.accept('TO|DEFAULT')) cursor.next();
    if (cursor.accept('USING')) added.push(cursor.name());
  }
  return added;
}
