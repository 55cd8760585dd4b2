import { ArgsType, Int } from 'type-graphql';
import { Optional, Required } from '../decorators';

@ArgsType()
export class PageArgs {
  @Required(() => Int, 'The size of the page, from 0 to 10,000.', 100)
  first!: number;

  @Optional(() => String, 'The `pageInfo.endCursor` of the page before.')
  after?: string;
}

@ArgsType()
export class FilterArgs extends PageArgs {
  @Optional(() => [String], 'Only resources of these types.')
  types?: string[];

  @Optional(() => String, 'Only what matches this query, such as `has upstream(tags = "pii")`.')
  eql?: string;
}
