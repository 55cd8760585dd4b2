import { Args, FieldResolver, Resolver, Root } from 'type-graphql';
import { listUsers, listUses, type UsageTotal } from '../../graph/listUsage';
import type { Connection } from '../../graph/resources/ResourceList';
import type { ResourceNode } from '../../graph/resources/ResourceNode';
import { listMemberships, type Membership } from '../../graph/walks/listMemberships';
import { MembershipArgs, UsageArgs } from '../args/traversalArgs';
import { MembershipConnection } from '../types/Membership';
import { Resource } from '../types/Resource';
import { UsageConnection } from '../types/Usage';

type Usages = Promise<Connection<UsageTotal>>;
type Memberships = Promise<Connection<Membership>>;

/** Who uses a resource, and who has access to it. */
@Resolver(() => Resource)
export class PeopleResolver {
  @FieldResolver(() => UsageConnection, { description: 'Who has used it.' })
  users(@Root() { graph, id }: ResourceNode, @Args() args: UsageArgs): Usages {
    return listUsers(graph, id, args);
  }

  @FieldResolver(() => UsageConnection, { description: 'For a user, what it has used.' })
  uses(@Root() { graph, id }: ResourceNode, @Args() args: UsageArgs): Usages {
    return listUses(graph, id, args);
  }

  @FieldResolver(() => MembershipConnection, { description: 'The users and groups in it.' })
  members(@Root() { graph, id }: ResourceNode, @Args() args: MembershipArgs): Memberships {
    return listMemberships(graph, id, { ...args, direction: 'backward' });
  }

  @FieldResolver(() => MembershipConnection, { description: 'The groups and workspaces it is in.' })
  groups(@Root() { graph, id }: ResourceNode, @Args() args: MembershipArgs): Memberships {
    return listMemberships(graph, id, { ...args, direction: 'forward' });
  }
}
