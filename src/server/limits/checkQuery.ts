import { type DocumentNode, GraphQLError, Lexer, parse, Source, TokenKind } from 'graphql';
import { UserError } from '../../model/errors';
import { checkSelections } from './checkSelections';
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
