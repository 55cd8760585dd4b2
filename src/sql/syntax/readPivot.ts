import { readExpression } from '../expressions/readExpression';
import type { Cursor } from '../text/Cursor';
import { impliedName, select, star } from './build';
import { readOneOrMore } from './readNames';
import { isSubquery } from './readQuery';
import { readFrom } from './readFrom';
import { startsClause } from './readSelect';
import { readStar, readValueItem } from './readSelectItems';
import type { Expression, Name, Pivot, Query, Relation, Unpivot } from './tree';

/** `PIVOT (sum(a) FOR b IN (…))` and `UNPIVOT (a FOR b IN (…))` */
export function readPivot(cursor: Cursor, input: Relation): Pivot | Unpivot {
  const isUnpivot = cursor.next().key === 'UNPIVOT';
  cursor.accept('INCLUDE|EXCLUDE NULLS');
  const inside = cursor.group();
  const before = inside.until('FOR');
  inside.expect('FOR');
  const keys = readOneOrMore(inside);
  inside.expect('IN');
  if (isUnpivot) {
    const valueColumns = readOneOrMore(before).map((item) => item.name());
    const groups = inside.group().list().map(readUnpivotGroup);
    return { kind: 'unpivot', input, nameColumn: keys[0].name(), valueColumns, groups };
  }
  const aggregates = before.list().map(readValueItem);
  return {
    kind: 'pivot',
    input,
    keys: keys.map(readExpression),
    aggregates,
    ...readValues(inside),
  };
}

/** DuckDB's `PIVOT t ON a USING sum(b) GROUP BY c` and `UNPIVOT t ON a, b INTO NAME n VALUE v`. */
export function readPivotStatement(cursor: Cursor): Query {
  const { key, start } = cursor.next();
  const [input] = readFrom(cursor.until('ON'));
  cursor.expect('ON');
  const on = cursor.until(() => cursor.is('USING') || startsClause(cursor)).list();
  const read = key === 'PIVOT' ? readPivotClauses : readUnpivotClauses;
  return select([star(start)], [read(cursor, input, on)]);
}

function readPivotClauses(cursor: Cursor, input: Relation, on: Cursor[]): Pivot {
  const keys = on.map((item) => readExpression(item.until('IN')));
  const pivot: Pivot = { kind: 'pivot', input, keys, aggregates: [] };
  if (cursor.accept('USING'))
    pivot.aggregates = cursor.until(startsClause).list().map(readValueItem);
  if (cursor.accept('GROUP BY'))
    pivot.groupBy = cursor.until(startsClause).list().map(readExpression);
  return on.length === 1 && on[0].accept('IN') ? { ...pivot, ...readValues(on[0]) } : pivot;
}

function readUnpivotClauses(cursor: Cursor, input: Relation, on: Cursor[]): Unpivot {
  const nameColumn = cursor.accept('INTO NAME') ? cursor.name() : impliedName('name');
  const valueColumns = cursor.accept('VALUE|VALUES')
    ? cursor
        .until(startsClause)
        .list()
        .map((item) => item.name())
    : [impliedName('value')];
  return { kind: 'unpivot', input, nameColumn, valueColumns, groups: on.map(readUnpivotGroup) };
}

function readUnpivotGroup(item: Cursor): Expression[] {
  const columns = item.is('COLUMNS (') && readStar(item);
  return columns ? [{ reads: [columns] }] : readOneOrMore(item).map(readExpression);
}

function readValues(cursor: Cursor): Pick<Pivot, 'values' | 'valuesFrom'> {
  if (isSubquery(cursor.peek()))
    return { valuesFrom: readExpression(cursor.over([cursor.next()])) };
  const list = cursor.group();
  return list.is('ANY') ? {} : { values: list.list().map(readValueName) };
}

/** The name of the column that a value becomes. */
function readValueName(item: Cursor): Name {
  const value = item.next();
  const alias = item.remaining().at(-1);
  if (alias && (/word|name/.test(alias.kind) || item.is('AS'))) return alias;
  if (value.inside) {
    const parts = value.inside.filter(({ key }) => key !== ',').map(({ text }) => text);
    return impliedName(parts.join('_'), 'name');
  }
  const keepsQuotes = item.dialect === 'snowflake' || item.dialect === 'oracle';
  if (keepsQuotes && value.kind === 'string') return impliedName(`'${value.text}'`, 'name');
  return item.dialect === 'bigquery' && value.kind === 'number'
    ? impliedName(`_${value.text}`)
    : value;
}
