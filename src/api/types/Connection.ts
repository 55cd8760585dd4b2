import { Int, ObjectType } from 'type-graphql';
import type { Lazy } from '../../graph/paging';
import { Optional, Required, Type } from '../decorators';
import { Resource } from './Resource';

@Type('Where a page ends.')
export class PageInfo {
  @Required(() => Boolean, 'Whether more follows.')
  hasNextPage!: boolean;

  @Optional(() => String, 'Pass it as `after` for the next page. Null on an empty page.')
  endCursor?: string;
}

@ObjectType({ simpleResolvers: true })
export abstract class Connection {
  @Required(() => Int, 'How many there are on all pages together.')
  totalCount!: number;

  @Required(() => PageInfo, 'Where this page ends.')
  pageInfo!: PageInfo;
}

@Type('A page of resources.')
export class ResourceConnection extends Connection {
  @Required(() => [Resource], 'The resources on this page.')
  nodes!: Lazy<Resource[]>;
}

@Type('How many resources have one value.')
export class Count {
  @Optional(() => String, 'The value, as text. Null for those that have none.')
  value?: string;

  @Required(() => Int, 'How many have it.')
  count!: number;
}
