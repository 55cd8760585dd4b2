import { SqlFault } from '../SqlFault';
import type { Cursor } from '../text/Cursor';
import { impliedName, NO_LINEAGE, selectAllFrom } from './build';
import { readTableName } from './readNames';
import { isSubquery, readQuery } from './readQuery';
import type { Query, Statement } from './tree';

const OTHER_OBJECTS =
  'FUNCTION|PROCEDURE|PROC|TRIGGER|INDEX|SCHEMA|DATABASE|SEQUENCE|TYPE|RULE|POLICY|PUBLICATION|STREAM|TASK|PIPE|MACRO|ON|AS|FOR';

/** What may follow the query of a view or a table. */
const ENDINGS = [
  'WITH NO SCHEMA BINDING',
  'WITH NO DATA',
  'WITH DATA',
  'WITH CHECK OPTION',
  'WITH LOCAL|CASCADED CHECK OPTION',
  'WITH READ ONLY',
  'DISTRIBUTED BY (',
  'DISTRIBUTED RANDOMLY',
];

/** Headers differ endlessly, so it picks out the name, the columns and the query, and skips the rest. */
export function readCreate(cursor: Cursor): Statement {
  const modifiers = cursor
    .until(`TABLE|VIEW|${OTHER_OBJECTS}`)
    .remaining()
    .map(({ key }) => key);
  if (!cursor.is('TABLE|VIEW') || cursor.is('TABLE FUNCTION')) return readOtherObject(cursor);
  const kind = cursor.next().key === 'VIEW' ? 'view' : 'table';
  cursor.accept('IF NOT EXISTS');
  const target = readTableName(cursor);
  const temporary = modifiers.some((key) => /^(TEMP|TEMPORARY|VOLATILE|CACHE)$/.test(key));
  const materialized = modifiers.includes('MATERIALIZED');
  const statement: Statement = {
    kind,
    target,
    temporary,
    materialized,
    definitions: [],
    like: [],
    outputs: [],
  };

  if (cursor.is('(') && !isSubquery(cursor.peek()))
    readColumnDefinitions(cursor.group(), statement);
  const names = statement.definitions!.map(({ name }) => name);
  readOptions(cursor.until(startsBody), statement);
  if (cursor.done) return kind === 'view' ? cursor.fail('AS and a query') : statement;

  const { key } = cursor.peek()!;
  cursor.accept('AS|CLONE|COPY');
  for (const ending of ENDINGS) cursor.acceptLast(ending);
  let query =
    key === 'CLONE' || key === 'COPY' ? selectAllFrom(readTableName(cursor)) : readQuery(cursor);
  if (modifiers.includes('RECURSIVE')) query = recursiveView(statement, query);
  // In MySQL, the query's columns are matched to the declared ones by name.
  const renames = kind === 'view' || cursor.dialect !== 'mysql';
  return { ...statement, outputs: [{ query, names: renames ? names : undefined }] };
}

function startsBody(cursor: Cursor): boolean {
  if (cursor.is('AS'))
    return (
      cursor.is('SELECT|WITH|VALUES|TABLE|FROM|PIVOT|UNPIVOT|(', 1) && !cursor.is('STORED', -1)
    );
  if (cursor.is('COPY')) return cursor.dialect === 'bigquery';
  return cursor.is('SELECT|CLONE') || isSubquery(cursor.peek());
}

function readOptions(cursor: Cursor, statement: Statement): void {
  while (!cursor.done) {
    if (cursor.is('CREATE|INSERT')) cursor.fail('a semicolon');
    if (cursor.accept('LIKE') || cursor.accept('PARTITION OF')) {
      statement.like!.push(readTableName(cursor));
    } else if (cursor.accept('INHERITS')) {
      statement.like!.push(...cursor.group().list().map(readTableName));
    } else if (cursor.is('PARTITIONED BY (') && cursor.accept('PARTITIONED BY')) {
      // Hive declares its partition columns here. Those without a type are declared elsewhere.
      for (const item of cursor.group().list()) {
        if (item.peek(1)?.kind === 'word') readColumnDefinitions(item, statement);
      }
    } else {
      cursor.next();
    }
  }
}

function recursiveView({ target, definitions }: Statement, query: Query): Query {
  const name = impliedName(target!.at(-1)!.text, target!.at(-1)!.kind);
  const cte = { name, columns: definitions!.map((it) => it.name), query, added: [] };
  return { kind: 'with', recursive: true, ctes: [cte], body: selectAllFrom([name]) };
}

function readOtherObject(cursor: Cursor): Statement {
  const start = cursor.offset;
  const runsCode = cursor.is('FUNCTION|PROCEDURE');
  const writes = ({ text }: { text: string }): boolean =>
    /^(insert|merge)$|\b(insert|merge)\s+into\b|\bupdate\s+\S+\s+set\b/i.test(text);
  if (!runsCode || !cursor.remaining().some(writes)) return NO_LINEAGE;
  throw new SqlFault('SQL_NOT_ANALYZED', 'what this routine writes is not analysed', start);
}

/** T-SQL's `DECLARE @name TABLE (…)` */
export function readTableVariable(cursor: Cursor): Statement {
  const target = [cursor.next()];
  cursor.accept('AS');
  if (!cursor.accept('TABLE')) return NO_LINEAGE;
  const statement: Statement = { kind: 'table', target, definitions: [], like: [], outputs: [] };
  readColumnDefinitions(cursor.group(), statement);
  return statement;
}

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

const AFTER_TYPE =
  'NOT|NULL|DEFAULT|PRIMARY|UNIQUE|REFERENCES|CHECK|CONSTRAINT|COLLATE|COMMENT|GENERATED|IDENTITY|AUTO_INCREMENT|AUTOINCREMENT|AS|OPTIONS|ENCODE|DISTKEY|SORTKEY|MASKING|MASK|TAG|ON|AFTER|FIRST|STORAGE|COMPRESSION';

/** Adds what a list of columns and constraints declares to the statement. */
function readColumnDefinitions(cursor: Cursor, { definitions, like }: Statement): void {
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
