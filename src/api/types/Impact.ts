import type { Lazy } from '../../graph/paging';
import { Required, Type } from '../decorators';
import { Connection, Count } from './Connection';
import { ImpactExtent } from './enums';
import { Resource } from './Resource';

@Type('What a change to some resources would affect, and whom it concerns.')
export class Impact {
  @Required(() => [Count], 'How many affected resources there are of each type, most first.')
  countsByType!: Lazy<Count[]>;

  @Required(() => [String], 'From `native_owners` and `meta.owner`, of the changed and affected.')
  owners!: Lazy<string[]>;
}

@Type('An affected resource, and why it is.')
export class ImpactEdge {
  @Required(() => Resource, 'The affected resource.')
  node!: Lazy<Resource>;

  @Required(() => ImpactExtent, 'The strongest extent that applies.')
  extent!: string;

  @Required(() => [Resource], 'From a changed resource to the node, both included.')
  path!: Lazy<Resource[]>;
}

@Type('A page of affected resources: strongest extent first, then nearest first.')
export class ImpactConnection extends Connection {
  @Required(() => [ImpactEdge], 'The affected resources on this page.')
  edges!: Lazy<ImpactEdge[]>;
}
