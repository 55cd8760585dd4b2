import { Arg, Args, Ctx, Mutation, Query, Resolver } from 'type-graphql';
import { listAliases } from '../../graph/listAliases';
import { listResourceTypes, type TypeDescription } from '../../graph/listResourceTypes';
import { removeAlias, setAlias } from '../../ingest/admin/aliases';
import { registerResourceType } from '../../ingest/admin/registerResourceType';
import { Needs } from '../access/Needs';
import { RegisterTypeArgs } from '../args/adminArgs';
import type { Context } from '../Context';
import { Alias } from '../types/Alias';
import { ResourceType } from '../types/ResourceType';

/** The types and aliases that uploads are read with. */
@Resolver()
export class VocabularyResolver {
  @Query(() => [ResourceType], { description: 'The built-in and registered types, by name.' })
  resourceTypes(@Ctx() { graph }: Context): Promise<TypeDescription[]> {
    return listResourceTypes(graph);
  }

  @Needs('writer')
  @Mutation(() => ResourceType, {
    description: 'Lets observations have a type of your own. Again, it changes what is given.',
  })
  async registerResourceType(
    @Ctx() { graph, ingest }: Context,
    @Args() registration: RegisterTypeArgs,
  ): Promise<TypeDescription | undefined> {
    await registerResourceType(ingest, registration);
    return (await listResourceTypes(graph)).find(({ type }) => type === registration.type);
  }

  @Query(() => [Alias], { description: 'The aliases that rewrite URIs in uploads.' })
  aliases(@Ctx() { graph }: Context): Promise<Alias[]> {
    return listAliases(graph);
  }

  @Needs('admin')
  @Mutation(() => Alias, { description: "Rewrites a URI's leading parts in every later upload." })
  setAlias(
    @Ctx() { ingest }: Context,
    @Arg('from', () => String, { description: 'The parts to replace.' }) from: string,
    @Arg('to', () => String, { description: 'What replaces them.' }) to: string,
  ): Promise<Alias> {
    return setAlias(ingest, from, to);
  }

  @Needs('admin')
  @Mutation(() => Alias, { description: 'Stops an alias from rewriting later uploads.' })
  removeAlias(
    @Ctx() { ingest }: Context,
    @Arg('from', () => String, { description: 'The parts that it replaces.' }) from: string,
  ): Promise<Alias> {
    return removeAlias(ingest, from);
  }
}
