import {
  type FieldNode,
  getNamedType,
  getNullableType,
  type GraphQLNamedType,
  type GraphQLResolveInfo,
  isListType,
  isObjectType,
  Kind,
  type SelectionSetNode,
} from 'graphql';

/** Of a value that its object holds already, where one that must be looked up weighs 1. */
const PLAIN = 0.1;

/** graphql-js passes the same `fieldNodes` for every parent of a field. */
const weights = new WeakMap<readonly FieldNode[], number>();

/** How many objects one item of a list counts as, so that aliases cannot make it wide for free. */
export function weighItem({ fieldNodes, returnType, fragments }: GraphQLResolveInfo): number {
  const known = weights.get(fieldNodes);
  if (known !== undefined) return known;

  const weigh = (type: GraphQLNamedType, set?: SelectionSetNode): number => {
    let weight = 0;
    for (const selection of set?.selections ?? []) {
      if (selection.kind === Kind.FIELD) weight += weighField(type, selection);
      else if (selection.kind === Kind.INLINE_FRAGMENT)
        weight += weigh(type, selection.selectionSet);
      else weight += weigh(type, fragments[selection.name.value].selectionSet);
    }
    return weight;
  };
  const weighField = (parent: GraphQLNamedType, { name, selectionSet }: FieldNode): number => {
    const field = isObjectType(parent) ? parent.getFields()[name.value] : undefined;
    if (!field || (!field.resolve && !selectionSet)) return PLAIN;
    // A list counts its own items.
    if (isListType(getNullableType(field.type))) return 1;
    return 1 + weigh(getNamedType(field.type), selectionSet);
  };

  const item = getNamedType(returnType);
  const fields = fieldNodes.reduce((sum, node) => sum + weigh(item, node.selectionSet), 0);
  const weight = isObjectType(item) ? 1 + fields : PLAIN;
  weights.set(fieldNodes, weight);
  return weight;
}
