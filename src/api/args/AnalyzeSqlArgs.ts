import { ArgsType } from 'type-graphql';
import { DIALECTS } from '../../sql/dialects';
import { Optional, Required } from '../decorators';
import { Json } from '../scalars';

@ArgsType()
export class AnalyzeSqlArgs {
  @Required(() => String, 'One statement, or a script.')
  sql!: string;

  @Required(() => String, `One of ${DIALECTS.join(', ')}.`)
  dialect!: string;

  @Optional(() => String, 'For names that have no database.')
  defaultDatabase?: string;

  @Optional(() => String, 'For names that have no schema.')
  defaultSchema?: string;

  @Optional(() => Json, 'The columns of known tables: `{"db.schema.table": ["column", …]}`.')
  schemas?: unknown;
}
