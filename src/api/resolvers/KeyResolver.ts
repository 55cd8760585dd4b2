import { Arg, Args, Ctx, ID, Mutation, Query, Resolver } from 'type-graphql';
import { Needs } from '../access/Needs';
import { CreateKeyArgs } from '../args/CreateKeyArgs';
import type { Context } from '../Context';
import { Key, NewKey } from '../types/Key';

@Resolver()
export class KeyResolver {
  @Needs('admin')
  @Query(() => [Key], { description: 'The API keys, oldest first, revoked and expired ones too.' })
  keys(@Ctx() { keys }: Context): Promise<Key[]> {
    return keys.list();
  }

  @Needs('admin')
  @Mutation(() => NewKey, {
    description: 'Makes an API key. From the first one on, every request needs a key or a token.',
  })
  createKey(@Ctx() { keys, caller }: Context, @Args() request: CreateKeyArgs): Promise<NewKey> {
    return keys.create(request, caller.actor);
  }

  @Needs('admin')
  @Mutation(() => Key, { description: 'Stops a key from working, at once and on every server.' })
  revokeKey(
    @Ctx() { keys }: Context,
    @Arg('id', () => ID, { description: "The key's id." }) id: string,
  ): Promise<Key> {
    return keys.revoke(id);
  }
}
