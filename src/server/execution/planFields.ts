import {
  assertObjectType,
  type FieldNode,
  getArgumentValues,
  getNullableType,
  GraphQLError,
  type GraphQLField,
  type GraphQLLeafType,
  type GraphQLObjectType,
  type GraphQLOutputType,
  isLeafType,
  isListType,
  isNonNullType,
} from 'graphql';
import { collectFields, collectSubfields } from 'graphql/execution/collectFields';
import { type ExecutionContext, getFieldDef } from 'graphql/execution/execute';

/** What is selected of the objects in one place of an answer. */
export interface Selection {
  fields: PlannedField[];
  /** Each key with null, in the answer's order. Its copies are quick to fill and to write out. */
  blank: Record<string, unknown>;
}

export interface PlannedField {
  key: string;
  definition: GraphQLField<unknown, unknown>;
  nodes: readonly FieldNode[];
  parentType: GraphQLObjectType;
  shape: Shape;
  /** Read at the first call, and shared by all the field's parents. Throws if they are invalid. */
  args(): Record<string, unknown>;
}

/** A type, with the one of `leaf`, `item` and `selection` that its kind has. */
export interface Shape {
  isRequired: boolean;
  leaf?: GraphQLLeafType;
  item?: Shape;
  selection?: Selection;
}

/**
 * Works out once for a query what graphql-js works out for every object of the answer. Returns
 * nothing if a variable gives null to `@skip` or `@include`.
 */
export function planFields(request: ExecutionContext): Selection | undefined {
  const { schema, fragments, variableValues, operation } = request;

  const select = (
    parentType: GraphQLObjectType,
    collected: Map<string, readonly FieldNode[]>,
  ): Selection => ({
    blank: Object.fromEntries([...collected.keys()].map((key) => [key, null])),
    fields: [...collected].map(([key, nodes]) => {
      const definition = getFieldDef(schema, parentType, nodes[0])!;
      let values: Record<string, unknown> | undefined;
      const args = (): Record<string, unknown> =>
        (values ??= getArgumentValues(definition, nodes[0], variableValues));
      return { key, definition, nodes, parentType, shape: shapeOf(definition.type, nodes), args };
    }),
  });

  const shapeOf = (declared: GraphQLOutputType, nodes: readonly FieldNode[]): Shape => {
    const isRequired = isNonNullType(declared);
    const type = getNullableType(declared);
    if (isLeafType(type)) return { isRequired, leaf: type };
    if (isListType(type)) return { isRequired, item: shapeOf(type.ofType, nodes) };
    // The schema has no interfaces and no unions.
    const object = assertObjectType(type);
    const collected = collectSubfields(schema, fragments, variableValues, object, nodes);
    return { isRequired, selection: select(object, collected) };
  };

  const root = schema.getQueryType()!;
  const { selectionSet } = operation;
  try {
    return select(root, collectFields(schema, fragments, variableValues, root, selectionSet));
  } catch (error) {
    if (error instanceof GraphQLError) return undefined;
    throw error;
  }
}
