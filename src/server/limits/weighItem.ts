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
  type ValueNode,
} from 'graphql';

/** Of a value that its object holds already, where one that must be looked up weighs 1. */
const PLAIN = 0.1;
/** Arguments are read again for each parent, so long ones weigh 1 more for this many characters. */
const ARGUMENT_CHARACTERS = 2_000;

/** By `fieldNodes`, which graphql-js makes once for each request and place in the answer. */
const weights = new WeakMap<readonly FieldNode[], number>();
const variableLengths = new WeakMap<object, Map<string, number>>();

/** How many objects one item of a list counts as, so that aliases cannot make it wide for free. */
export function weighItem(info: GraphQLResolveInfo): number {
  const known = weights.get(info.fieldNodes);
  if (known !== undefined) return known;

  const weighField = (parent: GraphQLNamedType, node: FieldNode): number => {
    const field = isObjectType(parent) ? parent.getFields()[node.name.value] : undefined;
    if (!field || (!field.resolve && !node.selectionSet)) return PLAIN;
    const own = 1 + weighArguments(node, info);
    // A list counts its own items.
    if (isListType(getNullableType(field.type))) return own;
    return (
      own + sumFields(node.selectionSet, info, (it) => weighField(getNamedType(field.type), it))
    );
  };
  const item = getNamedType(info.returnType);
  let weight = isObjectType(item) ? 1 : PLAIN;
  for (const { selectionSet } of info.fieldNodes) {
    weight += sumFields(selectionSet, info, (it) => weighField(item, it));
  }
  weights.set(info.fieldNodes, weight);
  return weight;
}

/** What the arguments of a root field and of all below it weigh, each taken once. */
export function weighRoot(info: GraphQLResolveInfo): number {
  const weigh = (node: FieldNode): number =>
    weighArguments(node, info) + sumFields(node.selectionSet, info, weigh);
  return info.fieldNodes.reduce((sum, node) => sum + weigh(node), 0);
}

function sumFields(
  set: SelectionSetNode | undefined,
  info: GraphQLResolveInfo,
  weigh: (field: FieldNode) => number,
): number {
  let sum = 0;
  for (const it of set?.selections ?? []) {
    if (it.kind === Kind.FIELD) sum += weigh(it);
    else if (it.kind === Kind.INLINE_FRAGMENT) sum += sumFields(it.selectionSet, info, weigh);
    else sum += sumFields(info.fragments[it.name.value].selectionSet, info, weigh);
  }
  return sum;
}

function weighArguments(node: FieldNode, { variableValues }: GraphQLResolveInfo): number {
  const lengthOf = (value: ValueNode): number => {
    if (value.kind === Kind.VARIABLE) return variableLength(variableValues, value.name.value);
    if (value.kind === Kind.LIST) return total(value.values);
    if (value.kind === Kind.OBJECT) return total(value.fields.map((it) => it.value));
    return value.kind === Kind.STRING ? value.value.length + 3 : 3;
  };
  const total = (values: readonly ValueNode[]): number =>
    values.reduce((sum, value) => sum + lengthOf(value), 0);
  return Math.floor(total(node.arguments?.map((it) => it.value) ?? []) / ARGUMENT_CHARACTERS);
}

function variableLength(variables: Record<string, unknown>, name: string): number {
  const lengths = variableLengths.get(variables) ?? new Map<string, number>();
  variableLengths.set(variables, lengths);
  if (!lengths.has(name)) lengths.set(name, JSON.stringify(variables[name] ?? null).length);
  return lengths.get(name)!;
}
