import { Args, Ctx, FieldResolver, Query, Resolver, Root } from 'type-graphql';
import { findResource } from '../../graph/resources/findResource';
import type { ResourceNode } from '../../graph/resources/ResourceNode';
import type { Route } from '../../graph/walks/Adjacency';
import { type LineageList, listLineage } from '../../graph/walks/listLineage';
import { loadLineageGraph } from '../../graph/walks/loadLineageGraph';
import { DependencyArgs, LineageArgs, LineageGraphArgs } from '../args/traversalArgs';
import type { Context } from '../Context';
import { LineageConnection, LineageGraph } from '../types/Lineage';
import { Resource } from '../types/Resource';

@Resolver(() => Resource)
export class LineageResolver {
  @FieldResolver(() => LineageConnection, { description: 'The resources that feed it.' })
  upstream(@Root() node: ResourceNode, @Args() args: LineageArgs): Promise<LineageList> {
    return follow(node, { kind: 'lineage', direction: 'backward' }, args);
  }

  @FieldResolver(() => LineageConnection, { description: 'The resources that it feeds.' })
  downstream(@Root() node: ResourceNode, @Args() args: LineageArgs): Promise<LineageList> {
    return follow(node, { kind: 'lineage', direction: 'forward' }, args);
  }

  @FieldResolver(() => LineageConnection, {
    description: 'The fields that it is computed from, or that its SQL joins, filters or sorts on.',
  })
  upstreamFields(@Root() node: ResourceNode, @Args() args: LineageArgs): Promise<LineageList> {
    return follow(node, { kind: 'field', direction: 'backward' }, args);
  }

  @FieldResolver(() => LineageConnection, {
    description: 'The fields computed from it, and the tables and charts that use it.',
  })
  downstreamFields(@Root() node: ResourceNode, @Args() args: LineageArgs): Promise<LineageList> {
    return follow(node, { kind: 'field', direction: 'forward' }, args);
  }

  @FieldResolver(() => LineageConnection, {
    description:
      'All that relies on it, across definers, fields and dashboards. `has dependent(…)` in EQL.',
  })
  dependents(@Root() node: ResourceNode, @Args() args: DependencyArgs): Promise<LineageList> {
    return follow(node, { kind: 'dependency', direction: 'forward' }, args);
  }

  @FieldResolver(() => LineageConnection, {
    description:
      'All that it relies on: the exact inverse of `dependents`. `has dependency(…)` in EQL.',
  })
  dependencies(@Root() node: ResourceNode, @Args() args: DependencyArgs): Promise<LineageList> {
    return follow(node, { kind: 'dependency', direction: 'backward' }, args);
  }

  @Query(() => LineageGraph, {
    nullable: true,
    description: 'The nodes and links around a resource, ready to draw. Null if there is none.',
  })
  async lineageGraph(
    @Ctx() { graph }: Context,
    @Args() args: LineageGraphArgs,
  ): Promise<object | null> {
    const root = await findResource(await graph.at(args.asOf), args.uri);
    return root && loadLineageGraph(root, args);
  }
}

/** It runs for every parent, so it avoids a spread and an `await`, which are slow. */
function follow(
  { graph, id }: ResourceNode,
  route: Route,
  args: LineageArgs,
): Promise<LineageList> {
  const request = Object.assign({}, args, route);
  if (!args.asOf) return listLineage(graph, id, request);
  return graph.at(args.asOf).then((past) => listLineage(past, id, request));
}
