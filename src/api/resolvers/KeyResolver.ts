import { Arg, Args, ArgsType, Ctx, ID, Mutation, Query, Resolver } from 'type-graphql';
import type { Role } from '../../model/access';
import { Needs } from '../access';
import type { Context } from '../Context';
import { DateTime, Optional, Required, Type } from '../decorators';
import { KeyRole } from '../types/enums';

const KEY = {
  role: 'What it may do.',
  name: 'What it is for, such as `airflow`. Its runs show this in `actor`.',
  sources: 'For a writer, the only sources that it may write. Null for any.',
  expiresAt: 'When it stops working. Null for never.',
};

@Type('An API key. Its secret is not kept.')
class Key {
  @Required(() => ID, 'Its id, which also follows `hw_` in its secret.')
  id!: string;

  @Required(() => KeyRole, KEY.role)
  role!: string;

  @Optional(() => String, KEY.name)
  name?: string | null;

  @Optional(() => [String], KEY.sources)
  sources?: string[] | null;

  @Required(() => DateTime, 'When it was made.')
  createdAt!: Date;

  @Optional(() => String, 'Who made it, if they used a key or a token.')
  createdBy?: string | null;

  @Optional(() => DateTime, KEY.expiresAt)
  expiresAt?: Date | null;

  @Optional(() => DateTime, 'When it was revoked, if it was.')
  revokedAt?: Date | null;
}

@Type('A key that has just been made.')
class NewKey {
  @Required(() => Key, 'What is kept of it.')
  key!: Key;

  @Required(() => String, 'To send as a bearer token. It is shown this once.')
  secret!: string;
}

@ArgsType()
class CreateKeyArgs {
  @Required(() => KeyRole, KEY.role)
  role!: Role;

  @Optional(() => String, KEY.name)
  name?: string;

  @Optional(() => [String], KEY.sources)
  sources?: string[];

  @Optional(() => DateTime, KEY.expiresAt)
  expiresAt?: Date;
}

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
