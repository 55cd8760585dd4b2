import { FieldResolver, Resolver, Root } from 'type-graphql';
import type { Lazy, LazyList } from '../../graph/paging';
import { type Claim, loadObservations } from '../../graph/resources/loadObservations';
import type { ResourceNode } from '../../graph/resources/ResourceNode';
import { Json, Required, Type } from '../decorators';
import { Origin } from '../types/enums';
import { Resource } from '../types/Resource';
import { Source } from '../types/Source';

@Type('What one source says of a resource, in one scope.')
class Observation {
  @Required(() => Source, 'Who says it.')
  source!: Lazy<Source>;

  @Required(() => String, 'The scope that the source keeps it in.')
  scope!: string;

  @Required(() => Origin, 'Whether the source sent it, or Headwater added it on its behalf.')
  origin!: string;

  @Required(() => Json, 'The properties as stored, with nothing from any other observation.')
  properties!: Lazy<unknown>;
}

@Resolver(() => Resource)
export class ObservationResolver {
  @FieldResolver(() => [Observation], {
    description:
      'What each source says of it, unmerged, strongest first. Earlier observations are not ' +
      "kept, so these are today's under `asOf` too.",
  })
  observations(@Root() { graph, id }: ResourceNode): Promise<LazyList<Claim>> {
    return loadObservations(graph, id);
  }
}
