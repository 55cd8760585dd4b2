import { Optional, Required, Type } from '../decorators';
import { SqlClause } from './enums';
import { Problem } from './Problem';

@Type('A column that a statement returns or writes.')
export class SqlOutputColumn {
  @Required(() => String, 'Its name, in lower case; `_col_<position>` if it has none.')
  name!: string;

  @Required(() => [String], 'The columns that it is computed from, as `db.schema.table.column`.')
  sources!: string[];

  @Required(() => Boolean, 'False if sources may be missing. Traced without any, it is constant.')
  traced!: boolean;
}

@Type('A column that a statement joins, filters, groups or sorts on.')
export class SqlReference {
  @Required(() => String, 'The column, as `db.schema.table.column`.')
  column!: string;

  @Required(() => SqlClause, 'Where it is used.')
  clause!: string;
}

@Type('The lineage of one SQL statement. Names are dotted and in lower case.')
export class SqlStatement {
  @Optional(() => String, 'The table that it creates or writes.')
  target!: string | null;

  @Required(() => [String], 'The tables that it reads.')
  tables!: string[];

  @Required(() => [SqlOutputColumn], 'The columns that it returns or writes, in order.')
  columns!: SqlOutputColumn[];

  @Required(
    () => [SqlReference],
    'Its statement-level dependencies: one for each column and clause.',
  )
  references!: SqlReference[];

  @Optional(() => String, 'The statement with its names in full. Null if it was not analysed.')
  qualifiedSql!: string | null;

  @Required(() => [Problem], 'What could not be read or resolved, with its position.')
  problems!: Problem[];
}
