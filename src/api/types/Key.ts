import { ID } from 'type-graphql';
import { Optional, Required, Type } from '../decorators';
import { DateTime } from '../scalars';
import { KeyRole } from './enums';

export const KEY = {
  role: 'What it may do.',
  name: 'What it is for, such as `airflow`. Its runs show this in `actor`.',
  sources: 'For a writer, the only sources that it may write. Null for any.',
  expiresAt: 'When it stops working. Null for never.',
};

@Type('An API key. Its secret is not kept.')
export class Key {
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
export class NewKey {
  @Required(() => Key, 'What is kept of it.')
  key!: Key;

  @Required(() => String, 'To send as a bearer token. It is shown this once.')
  secret!: string;
}
