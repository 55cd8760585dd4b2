import { FieldResolver, Resolver, Root } from 'type-graphql';
import type { LazyList } from '../../graph/paging';
import { type Claim, loadObservations } from '../../graph/resources/loadObservations';
import type { ResourceNode } from '../../graph/resources/ResourceNode';
import { Observation } from '../types/Observation';
import { Resource } from '../types/Resource';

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
