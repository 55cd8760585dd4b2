import { ArgsType } from 'type-graphql';
import type { Role } from '../../model/access';
import { Optional, Required } from '../decorators';
import { DateTime } from '../scalars';
import { KeyRole } from '../types/enums';
import { KEY } from '../types/Key';

@ArgsType()
export class CreateKeyArgs {
  @Required(() => KeyRole, KEY.role)
  role!: Role;

  @Optional(() => String, KEY.name)
  name?: string;

  @Optional(() => [String], KEY.sources)
  sources?: string[];

  @Optional(() => DateTime, KEY.expiresAt)
  expiresAt?: Date;
}
