import { Int } from 'type-graphql';
import { Required, Type } from '../decorators';

@Type('How many of the tables in a stored scope are among some that an uploader has read.')
export class ScopeOverlap {
  @Required(() => String, "The scope's name.")
  scope!: string;

  @Required(() => Int, 'The tables that it observes.')
  tables!: number;

  @Required(() => Int, 'How many of those were given.')
  sharedTables!: number;

  @Required(() => Int, 'The tables that it defines, which are those that it gives a `subtype`.')
  defined!: number;

  @Required(() => Int, 'How many of those were given as defined.')
  sharedDefined!: number;
}
