import 'reflect-metadata';
import { Field, ObjectType } from 'type-graphql';

export { GraphQLDateTime as DateTime, GraphQLJSON as Json } from 'graphql-scalars';

type TypeThunk = Parameters<typeof Field>[0] & (() => unknown);

/**
 * An object type whose plain fields have no resolver. That is the fastest, and the server
 * calls a field that is a function, which is how the graph defers what a query may not ask for.
 */
export function Type(description: string): ClassDecorator {
  return ObjectType({ description, simpleResolvers: true });
}

/** A field or argument that is never null. An argument with a default may be left out. */
export function Required(
  type: TypeThunk,
  description: string,
  defaultValue?: unknown,
): PropertyDecorator {
  return Field(type, { description, defaultValue });
}

/** A field or argument that may be null. */
export function Optional(type: TypeThunk, description: string): PropertyDecorator {
  return Field(type, { description, nullable: true });
}
