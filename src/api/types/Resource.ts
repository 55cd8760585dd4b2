import { Int } from 'type-graphql';
import { Optional, Required, Type } from '../decorators';

@Type('Anything in the data stack: a table, a column, a model, a dashboard, a person.')
export class Resource {
  @Required(() => String, 'Its key: trimmed, in Unicode NFC and in lower case.')
  uri!: string;

  @Required(() => String, 'One of `resourceTypes`. A placeholder may be `unknown`.')
  type!: string;

  @Required(() => String, 'Its name for display. A placeholder may have its URI.')
  name!: string;

  @Required(() => Boolean, 'False for a placeholder: referred to, but observed by no source.')
  observed!: boolean;
}

@Type('A field of a table, a model or another container.')
export class Column {
  @Required(() => Resource, 'The field as a resource, with its description and lineage.')
  resource!: Resource;

  @Required(() => String, "The field's name.")
  name!: string;

  @Optional(() => String, 'Another name that it is shown under.')
  alias?: string;

  @Optional(() => Int, 'Its position among the columns.')
  ordinal?: number;

  @Optional(() => String, 'Its data type as its own system writes it, such as `VARCHAR(20)`.')
  nativeDataType?: string;

  @Optional(() => String, 'The family of its data type, such as `string`.')
  normalizedDataType?: string;

  @Optional(() => String, 'How it comes about: plain, calculated, a date part, binned and so on.')
  kind?: string;

  @Optional(() => Boolean, 'True for a dimension, false for a measure.')
  isDimension?: boolean;
}
