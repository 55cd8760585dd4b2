import type { Lazy } from '../../graph/paging';
import { Optional, Required, Type } from '../decorators';
import { Connection } from './Connection';
import { Change, EdgeKind } from './enums';
import { Resource } from './Resource';

@Type("A resource that a run added to, changed in or removed from its source's claims.")
export class ResourceChange {
  @Required(() => Change, 'What the run did.')
  change!: string;

  @Required(() => String, "The resource's URI.")
  uri!: Lazy<string>;

  @Optional(() => Resource, 'The resource as last known. Null if only a dry run has named it.')
  resource!: Lazy<Resource | null>;

  @Required(() => [String], 'If it was changed, the properties that differ.')
  changedProperties!: string[];

  @Optional(() => String, 'If it was changed or removed, the type that the source gave it before.')
  previousType?: string;

  @Optional(() => String, 'If it was changed, the type that the source gives it afterwards.')
  type?: string;

  @Optional(() => String, 'If it was changed or removed, its `native_data_type` before.')
  previousDataType?: string;

  @Optional(() => String, 'If it was changed, its `native_data_type` afterwards.')
  dataType?: string;
}

@Type("An edge that a run added to, changed in or removed from its source's claims.")
export class EdgeChange {
  @Required(() => Change, 'What the run did. A changed edge has another role, clause or declarer.')
  change!: string;

  @Required(() => EdgeKind, 'The kind of edge.')
  kind!: string;

  @Required(() => String, 'The URI of the upstream resource, the definer or the member.')
  from!: Lazy<string>;

  @Required(() => String, 'The URI of the downstream resource, the defined one or the group.')
  to!: Lazy<string>;
}

@Type("A page of a run's changes to resources.")
export class ResourceChangeConnection extends Connection {
  @Required(() => [ResourceChange], 'The changes on this page.')
  nodes!: ResourceChange[];
}

@Type("A page of a run's changes to edges.")
export class EdgeChangeConnection extends Connection {
  @Required(() => [EdgeChange], 'The changes on this page.')
  nodes!: EdgeChange[];
}
