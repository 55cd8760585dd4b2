import type { GraphQLField, GraphQLSchema } from 'graphql';
import { Extensions } from 'type-graphql';
import { authorize, type Need, type Role } from '../model/access';
import type { Context } from './Context';

type FieldRule<Args> = Role | ((args: Args, context: Context) => Need | Promise<Need>);

/** Declares what a mutation asks of its caller, or a query that is not for every reader. */
export function Needs<Args>(rule: FieldRule<Args>): MethodDecorator {
  return Extensions({ needs: rule });
}

/**
 * Enforces `@Needs`. A mutation without it is refused to everyone. A query without it costs
 * nothing, since the route has already asked for a reader.
 */
export function guardSchema(schema: GraphQLSchema): void {
  const queries = Object.values(schema.getQueryType()!.getFields());
  const mutations = Object.values(schema.getMutationType()!.getFields());
  [...queries.filter(({ extensions }) => extensions.needs), ...mutations].forEach(guard);
}

function guard(field: GraphQLField<unknown, Context>): void {
  const rule = field.extensions.needs as FieldRule<unknown> | undefined;
  const resolve = field.resolve!;
  field.resolve = async (root, args, context, info) => {
    authorize(context.caller, typeof rule === 'function' ? await rule(args, context) : rule);
    return resolve(root, args, context, info);
  };
}
