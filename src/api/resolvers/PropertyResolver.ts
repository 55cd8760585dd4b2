import { Arg, FieldResolver, Resolver, Root } from 'type-graphql';
import { loadDetails } from '../../graph/resources/loadDetails';
import { loadObservers } from '../../graph/resources/loadObservers';
import type { ResourceNode } from '../../graph/resources/ResourceNode';
import { loadSources } from '../../graph/runs/sources';
import { loadProperty } from '../../graph/search/loadProperty';
import { ownersOf } from '../../model/ownersOf';
import type { Properties } from '../../model/records';
import { DateTime, Json } from '../scalars';
import { Resource } from '../types/Resource';
import { Source } from '../types/Source';

/** What a resource says of itself. */
@Resolver(() => Resource)
export class PropertyResolver {
  @FieldResolver(() => Json, {
    description: 'All its properties, merged across sources, under their snake_case names.',
  })
  async properties(@Root() { graph, id }: ResourceNode): Promise<Properties> {
    return (await loadDetails(graph, id)).properties;
  }

  @FieldResolver(() => Json, { nullable: true, description: 'The value of one property.' })
  property(
    @Root() { graph, id }: ResourceNode,
    @Arg('name', () => String, { description: 'As in EQL, such as `meta.owner`.' }) name: string,
  ): Promise<unknown> {
    return loadProperty(graph, id, { name });
  }

  @FieldResolver(() => String, { nullable: true, description: 'A finer type, such as `view`.' })
  async subtype(@Root() node: ResourceNode): Promise<unknown> {
    return (await this.properties(node)).subtype;
  }

  @FieldResolver(() => String, { nullable: true, description: 'What it is, for people.' })
  async description(@Root() node: ResourceNode): Promise<unknown> {
    return (await this.properties(node)).description;
  }

  @FieldResolver(() => [String], { description: 'The tags that any source gives it.' })
  async tags(@Root() node: ResourceNode): Promise<unknown> {
    return (await this.properties(node)).tags ?? [];
  }

  @FieldResolver(() => Json, { nullable: true, description: 'Free metadata, merged by key.' })
  async meta(@Root() node: ResourceNode): Promise<unknown> {
    return (await this.properties(node)).meta;
  }

  @FieldResolver(() => String, {
    nullable: true,
    description: 'Its SQL or other code, as written.',
  })
  async rawCode(@Root() node: ResourceNode): Promise<unknown> {
    return (await this.properties(node)).raw_code;
  }

  @FieldResolver(() => String, { nullable: true, description: 'Its code with names in full.' })
  async qualifiedCode(@Root() node: ResourceNode): Promise<unknown> {
    return (await this.properties(node)).qualified_code;
  }

  @FieldResolver(() => String, { nullable: true, description: 'Such as `snowflake`.' })
  async databaseTechnology(@Root() node: ResourceNode): Promise<unknown> {
    return (await this.properties(node)).database_technology;
  }

  @FieldResolver(() => String, { nullable: true, description: 'The address of its icon.' })
  async iconUrl(@Root() node: ResourceNode): Promise<unknown> {
    return (await this.properties(node)).icon_url;
  }

  @FieldResolver(() => [String], { description: 'From `native_owners` and `meta.owner`.' })
  async owners(@Root() node: ResourceNode): Promise<string[]> {
    return ownersOf(await this.properties(node));
  }

  @FieldResolver(() => Boolean, {
    description: "True for a column that only its table's SQL speaks of.",
  })
  async inferred(@Root() node: ResourceNode): Promise<boolean> {
    return (await this.properties(node)).inferred === true;
  }

  @FieldResolver(() => [Source], { description: 'Who observes it now, strongest first.' })
  async sources(@Root() { graph, id }: ResourceNode): Promise<unknown> {
    return loadSources(graph, (await loadObservers(graph, id)).sourceIds);
  }

  @FieldResolver(() => DateTime, { nullable: true, description: 'When a source first sent it.' })
  async firstObserved(@Root() { graph, id }: ResourceNode): Promise<Date | null> {
    return (await loadDetails(graph, id)).firstObserved;
  }

  @FieldResolver(() => DateTime, {
    nullable: true,
    description: 'When a source last sent it or, if none observes it now, when that ended.',
  })
  async lastObserved(@Root() { graph, id }: ResourceNode): Promise<Date | null> {
    return (await loadObservers(graph, id)).lastObserved;
  }

  @FieldResolver(() => DateTime, {
    nullable: true,
    description: 'When it left the graph. Only history shows a resource that has.',
  })
  async retiredAt(@Root() { graph, id }: ResourceNode): Promise<Date | null> {
    return (await loadDetails(graph, id)).retiredAt;
  }
}
