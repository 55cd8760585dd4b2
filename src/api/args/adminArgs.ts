import { ArgsType, Float, Int } from 'type-graphql';
import { Optional, Required } from '../decorators';
import { SETTINGS } from '../types/Source';

@ArgsType()
export class ConfigureSourceArgs {
  @Required(() => String, "The source's name.")
  name!: string;

  @Optional(() => Int, SETTINGS.priority)
  priority?: number;

  @Optional(() => Boolean, SETTINGS.openProperties)
  openProperties?: boolean;

  @Optional(() => Boolean, SETTINGS.snapshots)
  snapshots?: boolean;

  @Optional(() => Float, SETTINGS.retireAfterDays)
  retireAfterDays?: number;
}

@ArgsType()
export class RegisterTypeArgs {
  @Required(() => String, 'Its name, such as `campaign_view`.')
  type!: string;

  @Optional(() => String, 'What to call one of them.')
  displayNameSingular?: string;

  @Optional(() => String, 'What to call several of them.')
  displayNamePlural?: string;

  @Optional(() => String, 'What it stands for.')
  description?: string;

  @Optional(
    () => Boolean,
    'Whether it is a field. Left out, a new type is one if its name ends in _column, _field, ' +
      '_dimension, _measure or _metric.',
  )
  fieldLike?: boolean;
}
