import { Arg, Args, Ctx, Query, Resolver } from 'type-graphql';
import { findResource } from '../../graph/resources/findResource';
import { listResources } from '../../graph/resources/listResources';
import type { ResourceList } from '../../graph/resources/ResourceList';
import type { ResourceNode } from '../../graph/resources/ResourceNode';
import { FilterArgs } from '../args/PageArgs';
import { AS_OF } from '../args/traversalArgs';
import type { Context } from '../Context';
import { DateTime } from '../scalars';
import { ResourceConnection } from '../types/Connection';
import { Resource } from '../types/Resource';

/** The ways to find resources. */
@Resolver()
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

  @Query(() => ResourceConnection, { description: 'Observed resources, by URI.' })
  resources(@Ctx() { graph }: Context, @Args() args: FilterArgs): Promise<ResourceList> {
    return listResources(graph, args);
  }
}
