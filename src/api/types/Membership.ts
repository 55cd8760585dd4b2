import { Int } from 'type-graphql';
import type { Lazy } from '../../graph/paging';
import { Optional, Required, Type } from '../decorators';
import { Connection } from './Connection';
import { Resource } from './Resource';

@Type('A member or a group, and how it belongs.')
export class MembershipEdge {
  @Required(() => Resource, 'The member, or the group or workspace.')
  node!: Lazy<Resource>;

  @Required(() => Int, 'The least number of memberships between the two; 1 is direct.')
  depth!: number;

  @Optional(() => String, 'The role on the membership that touches the containing group.')
  role?: string;
}

@Type('A page of members or groups: each once, nearest first, then in a stable order.')
export class MembershipConnection extends Connection {
  @Required(() => [Resource], 'The members or groups on this page.')
  nodes!: Lazy<Resource[]>;

  @Required(() => [MembershipEdge], 'The same, each with its depth and role.')
  edges!: Lazy<MembershipEdge[]>;
}
