import { InputType, Int } from 'type-graphql';
import type { Lazy } from '../../graph/paging';
import { DateTime, Required, Type } from '../decorators';
import { Connection, Edge } from './Connection';
import { Resource } from './Resource';

@InputType({ description: 'That a user used a resource at some time.' })
export class UsageInput {
  @Required(() => String, "The user's URI or email address.")
  user!: string;

  @Required(() => String, "The resource's URI.")
  resource!: string;

  @Required(() => DateTime, 'When. The same user, resource and time again replace the record.')
  at!: Date;

  @Required(() => Int, 'How many uses the record stands for.', 1)
  count!: number;
}

@Type('A user or a used resource, with its usage added up over all sources.')
export class UsageEdge extends Edge {
  @Required(() => Resource, 'The user, or the resource used.')
  node!: Lazy<Resource>;

  @Required(() => Int, 'The number of uses in the period.')
  count!: number;

  @Required(() => DateTime, 'The first use in the period.')
  firstUsedAt!: number;

  @Required(() => DateTime, 'The last use in the period.')
  lastUsedAt!: number;
}

@Type('A page of usage, highest count first.')
export class UsageConnection extends Connection {
  @Required(() => [Resource], 'The users or used resources on this page.')
  nodes!: Lazy<Resource[]>;

  @Required(() => [UsageEdge], 'The same, each with its count and times.')
  edges!: Lazy<UsageEdge[]>;
}
