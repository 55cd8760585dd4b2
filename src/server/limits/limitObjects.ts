import {
  defaultFieldResolver,
  getNullableType,
  type GraphQLFieldResolver,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  isIntrospectionType,
  isListType,
  isObjectType,
  Kind,
} from 'graphql';
import { limits } from '../../model/limits';
import type { ObjectBudget } from './ObjectBudget';
import { weighItem } from './weighItem';

type Resolver = GraphQLFieldResolver<{ depth?: number }, { budget: ObjectBudget }>;

interface Page {
  totalCount: number | (() => Promise<number>);
}

/** Past the limit the answer is discarded. Ending it empty is far cheaper than an error a field. */
const EMPTY_PAGE = { totalCount: 0, pageInfo: { hasNextPage: false }, nodes: [], edges: [] };

/**
 * Makes pages and lists spend the request's budget, and leaves all other fields alone.
 *
 * A query's text cannot tell its size: three levels of `upstream` could hold a million objects, and
 * usually hold fifty. So each list is counted when its length is known, before its items are
 * expanded. That alone would be late for pages, which are loaded for all their parents in one
 * batch. So once the pages asked for could fill the memory, further ones are first asked only for
 * their totals, which adds one batch and no more.
 */
export function limitObjects(schema: GraphQLSchema): GraphQLSchema {
  const types = Object.values(schema.getTypeMap()).filter(isObjectType);
  for (const type of types.filter((it) => !isIntrospectionType(it))) {
    for (const field of Object.values(type.getFields())) {
      const resolve = field.resolve ?? defaultFieldResolver;
      const returned = getNullableType(field.type);
      if (isListType(returned)) field.resolve = (field.name === 'path' ? path : list)(resolve);
      else if (isObjectType(returned) && 'pageInfo' in returned.getFields()) {
        field.resolve = page(resolve);
      }
    }
  }
  return schema;
}

function page(resolve: Resolver): Resolver {
  return (source, args, context, info) => {
    const { budget } = context;
    const load = (first = args.first): unknown =>
      resolve(source, { ...args, first }, context, info);
    if (budget.exceeded) return EMPTY_PAGE;
    // The resolver refuses a size that is out of range.
    if (args.first <= 0 || args.first > limits.pageSize) return load();
    if (onlyCounts(info)) return load(0);
    if (budget.trust(args.first)) return load();
    return totalOf(load(0))
      .then((total) => budget.spend('loaded', Math.min(args.first, total)))
      .then((fits) => (fits ? load() : EMPTY_PAGE));
  };
}

function onlyCounts({ fieldNodes }: GraphQLResolveInfo): boolean {
  return fieldNodes.every(({ selectionSet }) =>
    selectionSet!.selections.every(
      (it) => it.kind === Kind.FIELD && ['totalCount', '__typename'].includes(it.name.value),
    ),
  );
}

async function totalOf(loading: unknown): Promise<number> {
  const { totalCount } = (await loading) as Page;
  return typeof totalCount === 'function' ? totalCount() : totalCount;
}

function list(resolve: Resolver): Resolver {
  return async (source, args, context, info) => {
    if (context.budget.exceeded) return [];
    const items = (await resolve(source, args, context, info)) as unknown[] | null | undefined;
    if (!items?.length) return items;
    return (await context.budget.spend('answered', items.length * weighItem(info))) ? items : [];
  };
}

/** All the paths of a page are built before the first is returned, but their lengths are known. */
function path(resolve: Resolver): Resolver {
  return async (edge, args, context, info) => {
    const fits = await context.budget.spend('answered', (edge.depth! + 1) * weighItem(info));
    return fits ? resolve(edge, args, context, info) : [];
  };
}
