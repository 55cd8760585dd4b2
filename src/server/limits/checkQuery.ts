import {
  type DocumentNode,
  type FieldNode,
  GraphQLError,
  Kind,
  Lexer,
  parse,
  type SelectionSetNode,
  Source,
  TokenKind,
} from 'graphql';
import { quote, UserError } from '../../model/errors';
import { requestLimits } from './requestLimits';

const NESTING: Partial<Record<TokenKind, number>> = { '{': 1, '[': 1, '}': -1, ']': -1 };

/** Refuses a query that would be costly even to parse and validate. */
export function checkQuery(text: string): void {
  if (text.length > requestLimits.queryCharacters) {
    throw new UserError(
      `The query is longer than the limit of ${requestLimits.queryCharacters} characters. ` +
        'Pass data in variables.',
      'QUERY_TOO_LONG',
    );
  }
  const document = tryParse(text);
  if (document) checkSelections(document);
}

/** A syntax error is left for the GraphQL server to report. */
function tryParse(text: string): DocumentNode | undefined {
  try {
    checkNesting(text);
    return parse(text, { noLocation: true });
  } catch (error) {
    if (error instanceof GraphQLError) return undefined;
    throw error;
  }
}

/** The parser recurses, so this comes first. */
function checkNesting(text: string): void {
  const lexer = new Lexer(new Source(text));
  let depth = 0;
  while (lexer.advance().kind !== TokenKind.EOF) {
    depth += NESTING[lexer.token.kind] ?? 0;
    if (depth <= requestLimits.nesting) continue;
    throw new UserError(
      `The query's brackets nest deeper than the limit of ${requestLimits.nesting} levels.`,
      'QUERY_TOO_DEEP',
    );
  }
}

/** One place in the answer. Selections of the same name there are merged into one. */
interface Place {
  depth: number;
  introspects: boolean;
  repeats: number;
  below: Map<string, Place>;
}

/** Walks a query with its fragments spread out, and stops at the first limit that it passes. */
function checkSelections({ definitions }: DocumentNode): void {
  const executable = definitions.filter((definition) => 'selectionSet' in definition);
  const fragments = executable.filter((it) => it.kind === Kind.FRAGMENT_DEFINITION);
  const byName = new Map(fragments.map((it) => [it.name.value, it.selectionSet]));
  const seen = new Set<SelectionSetNode>();
  const spreading = new Set<SelectionSetNode>();
  const counts = { selections: 0, introspectionSelections: 0 };

  const walk = (set: SelectionSetNode | undefined, place: Place): void => {
    // Validation reports a fragment that is unknown or spreads itself.
    if (!set || spreading.has(set)) return;
    if (spreading.add(set).size > requestLimits.nesting) throw tooDeep(requestLimits.nesting);
    seen.add(set);
    for (const selection of set.selections) {
      const limit = place.introspects ? 'introspectionSelections' : 'selections';
      if (++counts[limit] > requestLimits[limit]) throw tooMany(limit);
      if (selection.kind === Kind.FRAGMENT_SPREAD) walk(byName.get(selection.name.value), place);
      else walk(selection.selectionSet, 'name' in selection ? enter(place, selection) : place);
    }
    spreading.delete(set);
  };

  // Operations first. A fragment that none of them spreads is still validated.
  const operations = executable.filter(({ kind }) => kind === Kind.OPERATION_DEFINITION);
  for (const { selectionSet } of [...operations, ...fragments]) {
    if (!seen.has(selectionSet)) walk(selectionSet, newPlace(0, false));
  }
}

function enter(parent: Place, { alias, name, arguments: args }: FieldNode): Place {
  const key = (alias ?? name).value;
  const introspects = parent.introspects || ['__schema', '__type'].includes(name.value);
  const place = parent.below.get(key) ?? newPlace(parent.depth + 1, introspects);
  parent.below.set(key, place);
  if (place.depth > requestLimits.queryDepth) throw tooDeep(requestLimits.queryDepth);
  if (args?.length && ++place.repeats > requestLimits.repeats) {
    throw new UserError(
      `The query repeats the field ${quote(key)} in one place more than the limit of ` +
        `${requestLimits.repeats} times.`,
      'QUERY_TOO_LONG',
    );
  }
  return place;
}

function newPlace(depth: number, introspects: boolean): Place {
  return { depth, introspects, repeats: 0, below: new Map() };
}

function tooDeep(limit: number): UserError {
  return new UserError(
    `The query nests deeper than the limit of ${limit} levels. To follow many hops, use "depth".`,
    'QUERY_TOO_DEEP',
  );
}

function tooMany(limit: 'selections' | 'introspectionSelections'): UserError {
  const fields = limit === 'selections' ? 'fields' : 'introspection fields';
  return new UserError(
    `The query selects more than the limit of ${requestLimits[limit]} ${fields}, with its ` +
      'fragments spread out.',
    'QUERY_TOO_LONG',
  );
}
