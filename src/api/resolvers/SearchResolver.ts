import { Arg, Args, Ctx, FieldResolver, Query, Resolver, Root } from 'type-graphql';
import { findResource } from '../../graph/resources/findResource';
import { listResources } from '../../graph/resources/listResources';
import type { ResourceList } from '../../graph/resources/ResourceList';
import type { ResourceNode } from '../../graph/resources/ResourceNode';
import { CountArgs, SearchArgs } from '../args/searchArgs';
import { AS_OF } from '../args/traversalArgs';
import type { Context } from '../Context';
import { DateTime } from '../scalars';
import { Count, ResourceConnection } from '../types/Connection';
import { Resource } from '../types/Resource';

/** The ways to find resources. */
@Resolver(() => ResourceConnection)
export class SearchResolver {
  @Query(() => Resource, {
    nullable: true,
    description: 'The resource with this URI. Null if no source observes it or refers to it.',
  })
  async resource(
    @Ctx() { graph }: Context,
    @Arg('uri', () => String, { description: 'In any letter case.' }) uri: string,
    @Arg('asOf', () => DateTime, { nullable: true, description: AS_OF }) asOf?: Date,
  ): Promise<ResourceNode | null> {
    return findResource(await graph.at(asOf), uri);
  }

  @Query(() => ResourceConnection, {
    description: 'Finds resources. Placeholders are left out unless `eql` asks about `observed`.',
  })
  resources(@Ctx() { graph }: Context, @Args() args: SearchArgs): Promise<ResourceList> {
    return listResources(graph, args);
  }

  @FieldResolver(() => [Count], {
    description: 'How many on all pages have each value of a property, most first.',
  })
  countsBy(@Root() list: ResourceList, @Args() args: CountArgs): Promise<unknown> {
    return list.countsBy(args);
  }
}
