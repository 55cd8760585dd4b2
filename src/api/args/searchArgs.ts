import { ArgsType, InputType, Int } from 'type-graphql';
import { Optional, Required } from '../decorators';
import { FilterArgs } from './PageArgs';

const PROPERTY = 'A property, named as in EQL: `type`, `tags`, `meta.owner`.';

@InputType({ description: 'One step of an order. Resources without the property come last.' })
export class ResourceOrder {
  @Required(() => String, PROPERTY)
  property!: string;

  @Required(() => Boolean, 'Highest first.', false)
  descending!: boolean;
}

@ArgsType()
export class SearchArgs extends FilterArgs {
  @Optional(() => String, 'Words in the name, URI or description. Forgives case and small typos.')
  search?: string;

  @Optional(() => [ResourceOrder], 'Left out or tied, the best match of `search`, then by URI.')
  orderBy?: ResourceOrder[];
}

@ArgsType()
export class CountArgs {
  @Required(() => String, `${PROPERTY} Each element of a list counts.`)
  property!: string;

  @Optional(() => Int, 'Only the commonest so many values, from 0 to 10,000.')
  first?: number;
}
