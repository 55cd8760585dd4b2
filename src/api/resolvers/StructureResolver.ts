import { Args, FieldResolver, Resolver, Root } from 'type-graphql';
import type { LazyList } from '../../graph/paging';
import { listRelated } from '../../graph/resources/listRelated';
import { type ColumnNode, loadColumns } from '../../graph/resources/loadColumns';
import type { ResourceList } from '../../graph/resources/ResourceList';
import {
  getResource,
  lazyResources,
  loadResource,
  type ResourceNode,
} from '../../graph/resources/ResourceNode';
import {
  loadContainerChain,
  loadCounterparts,
  loadDefinerIds,
} from '../../graph/resources/structure';
import { DepthArgs } from '../args/traversalArgs';
import { FilterArgs, ResourceConnection } from '../types/Connection';
import { Column, Resource } from '../types/Resource';

/** What contains and what defines a resource. */
@Resolver(() => Resource)
export class StructureResolver {
  @FieldResolver(() => Resource, { nullable: true, description: 'What contains it.' })
  parent(@Root() { graph, parentId }: ResourceNode): ResourceNode | Promise<ResourceNode> | null {
    return parentId === null ? null : getResource(graph, parentId);
  }

  @FieldResolver(() => [Resource], { description: 'Its containers, from the parent outward.' })
  containerChain(@Root() { graph, parentId }: ResourceNode): Promise<LazyList<ResourceNode>> | [] {
    return parentId === null ? [] : loadContainerChain(graph, parentId);
  }

  @FieldResolver(() => ResourceConnection, { description: 'What it contains, by URI.' })
  children(@Root() { graph, id }: ResourceNode, @Args() args: DepthArgs): ResourceList {
    return listRelated(graph, id, { ...args, relation: 'children' });
  }

  @FieldResolver(() => [Column], {
    description: 'Its field-like children, in ordinal order and then by name.',
  })
  columns(@Root() { graph, id }: ResourceNode): Promise<ColumnNode[]> {
    return loadColumns(graph, id);
  }

  @FieldResolver(() => Resource, { nullable: true, description: 'The first of `definers`.' })
  async definer(@Root() { graph, id }: ResourceNode): Promise<ResourceNode | null> {
    const [definerId] = await loadDefinerIds(graph, id);
    return definerId === undefined ? null : loadResource(graph, definerId);
  }

  @FieldResolver(() => [Resource], {
    description:
      "The models, jobs or notebooks that define it, by their source's priority and URI.",
  })
  async definers(@Root() { graph, id }: ResourceNode): Promise<LazyList<ResourceNode>> {
    const ids = await loadDefinerIds(graph, id);
    return lazyResources(graph, ids.length, () => ids);
  }

  @FieldResolver(() => [Resource], {
    description:
      'What people take to be the same thing: the table of a dbt model, snapshot, seed or source, ' +
      "or a table's dbt nodes, models first. Likewise for their columns.",
  })
  counterparts(@Root() { graph, id }: ResourceNode): Promise<LazyList<ResourceNode>> {
    return loadCounterparts(graph, id);
  }

  @FieldResolver(() => ResourceConnection, { description: 'What it defines, by URI.' })
  defines(@Root() { graph, id }: ResourceNode, @Args() args: FilterArgs): ResourceList {
    return listRelated(graph, id, { ...args, relation: 'defines' });
  }
}
