import { ArgsType, Float, InputType, Int } from 'type-graphql';
import { Optional, Required, Type } from '../decorators';

const SETTINGS = {
  priority: 'Where sources disagree, the highest wins. A new source has 0.',
  openProperties: 'Whether it may send properties outside the supported list.',
  snapshots: 'Whether its uploads through the integration routes are snapshots.',
  retireAfterDays: 'Retire what it has not sent for this many days. Null for never.',
};

@Type('A system or script that uploads. Its claims are kept apart from those of every other.')
export class Source {
  @Required(() => String, 'The name that it uploads under.')
  name!: string;

  @Required(() => Int, SETTINGS.priority)
  priority!: number;

  @Required(() => Boolean, SETTINGS.openProperties)
  openProperties!: boolean;

  @Required(() => Boolean, SETTINGS.snapshots)
  snapshots!: boolean;

  @Optional(() => Float, SETTINGS.retireAfterDays)
  retireAfterDays?: number;
}

@ArgsType()
@InputType({ description: "To create a source with. They never override an existing source's." })
export class SourceSettingsInput {
  @Optional(() => Int, SETTINGS.priority)
  priority?: number;

  @Optional(() => Boolean, SETTINGS.openProperties)
  openProperties?: boolean;

  @Optional(() => Boolean, SETTINGS.snapshots)
  snapshots?: boolean;

  @Optional(() => Float, SETTINGS.retireAfterDays)
  retireAfterDays?: number;
}
