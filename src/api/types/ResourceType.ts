import { Optional, Required, Type } from '../decorators';

@Type('A type that observations may have.')
export class ResourceType {
  @Required(() => String, 'Its name, as observations give it.')
  type!: string;

  @Required(() => Boolean, 'False for one that was registered.')
  builtIn!: boolean;

  @Required(() => Boolean, 'Whether it is a column, a measure or the like.')
  fieldLike!: boolean;

  @Required(() => [String], 'The types that usually contain it. Others are allowed.')
  parentTypes!: string[];

  @Required(() => [String], 'The types that usually feed it. Others are allowed.')
  upstreamTypes!: string[];

  @Optional(() => String, 'What to call one of them, if it was registered with that.')
  displayNameSingular?: string;

  @Optional(() => String, 'What to call several of them, if it was registered with that.')
  displayNamePlural?: string;

  @Optional(() => String, 'What it stands for, if it was registered with that.')
  description?: string;
}
