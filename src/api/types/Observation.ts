import type { Lazy } from '../../graph/paging';
import { Required, Type } from '../decorators';
import { Json } from '../scalars';
import { Origin } from './enums';
import { Source } from './Source';

@Type('What one source says of a resource, in one scope.')
export class Observation {
  @Required(() => Source, 'Who says it.')
  source!: Lazy<Source>;

  @Required(() => String, 'The scope that the source keeps it in.')
  scope!: string;

  @Required(() => Origin, 'Whether the source sent it, or Headwater added it on its behalf.')
  origin!: string;

  @Required(() => Json, 'The properties as stored, with nothing from any other observation.')
  properties!: Lazy<unknown>;
}
