import { assertObjectType, type GraphQLSchema } from 'graphql';
import { getMetadataStorage } from 'type-graphql';

type Storage = ReturnType<typeof getMetadataStorage>;
type Parameter = Storage['params'][number];
type Picker = (root: unknown, args: Record<string, unknown>, context: unknown) => unknown;
type Methods = Record<string, (...values: unknown[]) => unknown>;

/**
 * Makes each field call its `@FieldResolver` directly. TypeGraphQL's own wrapper copies the
 * arguments into their classes, and awaits a validation that is turned off, for every parent.
 */
export function bindFieldResolvers(schema: GraphQLSchema): void {
  const { fieldResolvers, objectTypes } = getMetadataStorage();
  for (const { kind, target, methodName, schemaName, params, getObjectType } of fieldResolvers) {
    if (kind !== 'external') continue;
    const { name } = objectTypes.find((it) => it.target === getObjectType!())!;
    const field = assertObjectType(schema.getType(name)).getFields()[schemaName];
    const resolver = new (target as new () => Methods)();
    const picks = params!.toSorted((a, b) => a.index - b.index).map(pickerOf);
    field.resolve = (root, args, context) =>
      resolver[methodName](...picks.map((pick) => pick(root, args, context)));
  }
}

function pickerOf(parameter: Parameter): Picker {
  if ('propertyName' in parameter && parameter.propertyName) {
    throw new Error('A field resolver must take the whole of @Root() and @Ctx().');
  }
  switch (parameter.kind) {
    case 'root':
      return (root) => root;
    case 'args':
      return (_root, args) => args;
    case 'arg':
      return (_root, args) => args[parameter.name];
    case 'context':
      return (_root, _args, context) => context;
    default:
      throw new Error(`A field resolver cannot take a parameter of the kind ${parameter.kind}.`);
  }
}
