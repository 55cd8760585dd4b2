import {
  getNullableType,
  GraphQLError,
  type GraphQLFieldResolver,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  isEnumType,
  isIntrospectionType,
  isListType,
  isNonNullType,
  isObjectType,
  Kind,
} from 'graphql';
import { ANSWER_TOO_LONG, type Budget, BYTES, isWide } from '../../graph/Budget';
import type { LazyList } from '../../graph/paging';
import { limits } from '../../model/limits';
import { weighItem, weighRoot } from './weighItem';

export interface Limited {
  budget: Budget;
  /** How many fields have failed. */
  failures: number;
}

type Resolver = GraphQLFieldResolver<Record<string, unknown>, Limited>;

/** One failed batch fails every field that waited for it. An answer lists only this many. */
export const MOST_ERRORS = 100;

/** Stands for each later error. It has a path already, so graphql-js does not make a copy of it. */
export const UNLISTED_ERROR = new GraphQLError('Not listed.', { path: [] });

/**
 * Makes every field spend the request's budget before it does its work.
 *
 * A query's text cannot tell its size: three levels of `upstream` could hold a million objects, and
 * usually hold fifty. So each list is counted when its length is known, with all that is selected
 * of its items, and only then are the items made. The batches that find those lengths count for
 * themselves as they go. Once the budget has refused, the answer will be discarded, and the fields
 * that remain are left blank, which is far cheaper than an error for each.
 */
export function limitObjects(schema: GraphQLSchema): GraphQLSchema {
  const types = Object.values(schema.getTypeMap()).filter(isObjectType);
  for (const type of types.filter((it) => !isIntrospectionType(it))) {
    if (type === schema.getMutationType()) continue;
    for (const field of Object.values(type.getFields())) {
      const returned = getNullableType(field.type);
      const { resolve } = field;
      const { scalar, object, list } = BYTES.lookUp;
      if (isListType(returned)) field.resolve = guarded(counted(resolve ?? callField), list);
      else if (isPage(returned)) field.resolve = guarded(page(resolve!), object);
      else if (resolve) field.resolve = guarded(resolve, isObjectType(returned) ? object : scalar);
    }
  }
  return schema;
}

/** For the fields without a resolver. One that is a function has been deferred until now. */
export const resolvePlainField: Resolver = (source, args, context, info) => {
  const value = source[info.fieldName];
  if (typeof value === 'function') {
    const call = info.fieldNodes[0].selectionSet ? callDeferredObject : callDeferredScalar;
    return call(source, args, context, info);
  }
  return value === undefined && context.budget.refusal ? blank(info) : value;
};

const callField: Resolver = (source, _args, _context, { fieldName }) => {
  const value = source[fieldName];
  return typeof value === 'function' ? value.call(source) : value;
};

const callDeferredObject = guarded(callField, BYTES.lookUp.object);
const callDeferredScalar = guarded(callField, BYTES.lookUp.deferredScalar);

function guarded(resolve: Resolver, bytes: number): Resolver {
  return (source, args, context, info) => {
    if (context.budget.refusal) return blank(info);
    const fail = (error: unknown): unknown => {
      if (context.budget.refusal) return blank(info);
      return Promise.reject(++context.failures > MOST_ERRORS ? UNLISTED_ERROR : error);
    };
    try {
      context.budget.hold(bytes);
      if (!info.path.prev) context.budget.answer(weighRoot(info));
      const value = resolve(source, args, context, info);
      return value instanceof Promise ? value.catch(fail) : value;
    } catch (error) {
      return fail(error);
    }
  };
}

function counted(resolve: Resolver): Resolver {
  return async (source, args, context, info) => {
    const list = (await resolve(source, args, context, info)) as
      unknown[] | LazyList<unknown> | null;
    if (!list) return list;
    context.budget.answer(list.length * weighItem(info));
    // The rest of the batch is counted first, so that none of it is made if it does not all fit.
    await Promise.resolve();
    if (context.budget.refusal) return [];
    return Array.isArray(list) ? list : list.load();
  };
}

function isPage(type: unknown): boolean {
  return isObjectType(type) && 'pageInfo' in type.getFields();
}

/** A page that is only counted needs no items. The resolver refuses a size that is out of range. */
function page(resolve: Resolver): Resolver {
  return (source, args, context, info) => {
    const isSpared = args.first > 0 && args.first <= limits.pageSize && onlyCounts(info);
    return resolve(source, isSpared ? { ...args, first: 0 } : args, context, info);
  };
}

function onlyCounts({ fieldNodes }: GraphQLResolveInfo): boolean {
  return fieldNodes.every(({ selectionSet }) =>
    selectionSet!.selections.every(
      (it) => it.kind === Kind.FIELD && ['totalCount', '__typename'].includes(it.name.value),
    ),
  );
}

/** The cheapest value that a field's type accepts. */
function blank({ returnType }: GraphQLResolveInfo): unknown {
  if (!isNonNullType(returnType)) return null;
  const type = returnType.ofType;
  if (isListType(type)) return [];
  if (isEnumType(type)) return type.getValues()[0].value;
  if (isObjectType(type)) return {};
  return type.name === 'DateTime' ? new Date(0) : 0;
}

/** An answer up to this long is harmless whatever its characters are, so they are not read. */
const SHORT_ANSWER = 200_000;

/** What JSON may escape, or V8 keep in two bytes. */
const UNUSUAL = /[^ !#-[\]-~]/;

/**
 * Counts an answer's text before it is written, and throws if it may not be. A long value is in
 * memory once, however often it is selected, until then.
 */
export function countAnswer(data: unknown, budget: Budget): void {
  const rough = roughLength(data, SHORT_ANSWER);
  if (rough <= SHORT_ANSWER) return budget.hold(2 * rough);
  let characters = 0;
  let wide = false;
  const count = (value: unknown): void => {
    characters += 3;
    if (typeof value === 'string') {
      const isPlain = !UNUSUAL.test(value);
      characters += isPlain ? value.length : JSON.stringify(value).length - 2;
      wide ||= !isPlain && isWide(value);
    } else if (Array.isArray(value)) value.forEach(count);
    else if (typeof value === 'object') {
      for (const key in value) {
        count(key);
        count(value[key as keyof object]);
      }
    }
    if (characters > limits.answerCharacters) budget.refuse(ANSWER_TOO_LONG);
  };
  count(data);
  // JSON.stringify makes the text in pieces, and sending it makes a second, whole copy.
  budget.hold(2 * characters * (wide ? 2 : 1));
}

/** Leaves escapes out, and stops once it is past `most`. */
function roughLength(value: unknown, most: number): number {
  if (typeof value !== 'object') return typeof value === 'string' ? 3 + value.length : 3;
  let length = 3;
  if (Array.isArray(value)) {
    for (const item of value) {
      length += roughLength(item, most - length);
      if (length > most) break;
    }
    return length;
  }
  for (const key in value) {
    length += 3 + key.length + roughLength(value[key as keyof object], most - length);
    if (length > most) break;
  }
  return length;
}
